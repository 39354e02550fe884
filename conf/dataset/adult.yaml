name: adult
openml_id: 1590
target: class
# A Parquet file to read in place of the download.
file: null
drop: []
test_share: 0.33
