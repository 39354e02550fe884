name: soybean
openml_id: 42
target: class
# A Parquet file to read in place of the download.
file: null
drop: []
test_share: 0.33
