# Algorithm 4 of the paper.
search: paper
