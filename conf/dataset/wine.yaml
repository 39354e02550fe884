name: wine
bundled: wine
drop: []
test_share: 0.33
