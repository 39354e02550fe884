name: credit
openml_id: 31
target: class
# A Parquet file to read in place of the download.
file: null
drop: []
test_share: 0.33
