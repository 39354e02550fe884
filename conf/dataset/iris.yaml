name: iris
bundled: iris
drop: []
test_share: 0.33
