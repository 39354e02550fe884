name: digits
bundled: digits
drop: []
test_share: 0.33
image_shape: [8, 8]
