name: anneal
openml_id: 2
target: class
# A Parquet file to read in place of the download.
file: null
drop: []
test_share: 0.33
