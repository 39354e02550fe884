name: mnist
openml_id: 554
target: class
# A Parquet file to read in place of the download.
file: null
drop: []
test_share: 0.142857  # 10,000 of 70,000
image_shape: [28, 28]
