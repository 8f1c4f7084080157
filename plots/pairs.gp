
# Bandwidth by pair. The data's blocks hold the cells and the names of the hosts.
set border 15 linewidth 0.5
unset xtics
unset ytics
set xrange [0:cells]
set yrange [cells:0]
# Slow is dark, so that a fault stands out in grey too.
set palette defined (0 '#3b0f70', 0.5 '#b5367a', 0.8 '#fb8761', 1 '#fde9a9')
set cbrange [0:best]
set cbtics offset -0.6, 0 font small
set colorbox user origin screen across(width - right + 5), screen down(height - bottom) \
  size screen across(6), screen (height - bottom - top)/(1.*page)
set label 'GB/s' at screen across(width - right + 5), down(top - 7) font small

plot data index 0 using 1:2:(0.5):(0.5):3 with boxxyerror fillstyle solid noborder linecolor palette, \
     data index 1 using (0):1:2 with labels right offset screen across(-3), 0 font small, \
     data index 1 using 1:(0):2 with labels left rotate by 90 offset screen 0, screen 3./page font small
