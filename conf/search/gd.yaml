_target_: ilsbench.baselines.gradient_descent.GradientDescent
learning_rate: 0.001
max_steps: 5000
