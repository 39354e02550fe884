name: clean2
openml_id: 1116
target: class
# A Parquet file to read in place of the download.
file: null
drop: []
# These names give the label away. OpenML's client may have left some of them out.
drop_if_present: [molecule_name, conformation_name, ID]
test_share: 0.33
