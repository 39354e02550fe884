_target_: ilsbench.metrics.fit_seconds.score
title: Seconds to fit
higher_is_better: false
digits: 2
significant: true
holds_out: true
