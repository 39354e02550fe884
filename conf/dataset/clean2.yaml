name: clean2
openml_id: 1116
target: class
# A Parquet file to read in place of the download.
file: null
# These names give the label away.
drop: [molecule_name, conformation_name, ID]
test_share: 0.33
