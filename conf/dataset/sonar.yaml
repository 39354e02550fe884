name: sonar
openml_id: 40
target: Class
# A Parquet file to read in place of the download.
file: null
drop: []
test_share: 0.33
