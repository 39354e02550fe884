_target_: ilsbench.baselines.growing_spheres.GrowingSpheres
points: 2000
first_radius: 0.1
shrink: 10
max_layers: 200
# It explains only the first rows.
max_rows: 100
for_images:
  first_radius: 10
