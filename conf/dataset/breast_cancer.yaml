name: breast_cancer
bundled: breast_cancer
drop: []
test_share: 0.33
