# @package _global_
# Our search beside other counterfactual tools, on one gradient-boosting pipeline.
tasks: [peers]
datasets: [credit, adult, clean2]
