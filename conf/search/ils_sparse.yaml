search: sparse
