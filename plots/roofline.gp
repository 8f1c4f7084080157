
# The measured ceilings, and each benchmark's fastest variant under them. Block 0 of the data holds the points, and
# block 1 their labels, each with the place of its text and the end of its leader line.
legend_shape(i) = legend_style[i] == 14 ? 6 : 5
eval mark_legend

set logscale xy
set xrange [x_low:x_high]
set yrange [low:high]
set xtics ('1' 1)
set ytics ('1' 1)
unset mxtics
unset mytics
set for [k=-36:36:tick_step(x_low, x_high)] xtics add (tick_text(tick(k)) tick(k))
set for [k=-36:36:tick_step(3*low, high)] ytics add (tick_text(tick(k)) tick(k))
set label y_title at screen across(6), graph 0.5 center rotate by 90
set grid xtics ytics linestyle 100
set samples 1000
bandwidth = real(bandwidth)

# Roofs that are too near to tell apart take turns, in dashes.
shows(i, x) = floor(48*log(x/x_low)/log(x_high/x_low)) % int(roof_sharers[i]) == roof_turn[i]

plot x <= peak/bandwidth ? bandwidth*x : NaN linewidth 1.2 linecolor rgb colour(legend_style[1]), \
     for [i=1:roof_count] x >= roof[i]/bandwidth && shows(i, x) ? roof[i] : NaN linewidth 1.2 \
       linecolor rgb colour(legend_style[i + 1]), \
     data index 1 using 1:2:($5 - $1):($6 - $2) with vectors nohead linewidth 0.3 linecolor rgb '#777777', \
     data index 0 using 1:2 with points pointtype 7 pointsize 0.9*marker linecolor rgb '#000000', \
     data index 0 using 1:($3 > 0 ? $2 : NaN) with points pointtype 7 pointsize 0.5*marker linecolor rgb '#ffffff', \
     data index 1 using 3:4:7 with labels center font small
