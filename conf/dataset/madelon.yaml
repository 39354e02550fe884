name: madelon
openml_id: 1485
target: Class
# A Parquet file to read in place of the download.
file: null
drop: []
test_share: 0.33
