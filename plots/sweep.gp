
# Rate against size. The data has a block per line: the variants, then the ceiling.
legend_shape(i) = legend_style[i] == 14 ? 3 : shapes[legend_style[i]]
eval mark_legend

set logscale x 2
set xrange [x_low:x_high]
set xtics ('1 B' 1)
set for [k=0:49:x_high/x_low > 2.**24 ? 5 : x_high/x_low > 2.**12 ? 4 : 2] xtics \
  add (sprintf('%d %s', 2**(k % 10), word('B KiB MiB GiB TiB', k/10 + 1)) 2.**k)
unset mxtics

set yrange [low:high]
set format y high >= 1e4 ? '%.0s%c' : '%.10g'
if (low > 0) {
  set logscale y
  set ytics ('1' 1)
  unset mytics
  set for [k=-36:36:tick_step(3*low, high)] ytics add (tick_text(tick(k)) tick(k))
}
set label y_title at screen across(6), graph 0.5 center rotate by 90
set grid ytics linestyle 100

if (cached_up_to > 0) {
  set object rectangle from graph 0, 0 to first cached_up_to, graph 1 behind fillcolor rgb colour(15) \
    fillstyle solid noborder
}
set for [i=1:cache_bytes_count] arrow from cache_bytes[i], graph 0 to cache_bytes[i], graph 1 nohead back \
  linewidth 0.5 linecolor rgb '#555555' dashtype (1, 3)
set for [i=1:cache_bytes_count] label cache_name[i] at screen across(cache_name_place[i]), down(top - 5) center \
  font small

plot for [i=1:lines] data index i - 1 using 1:3:(0):($4 - $3) with vectors nohead linewidth 0.5 \
       linecolor rgb colour(legend_style[i]), \
     for [i=1:lines] data index i - 1 using 1:2 with linespoints linewidth legend_style[i] == 14 ? 0.5 : 0.8 \
       pointtype legend_shape(i) pointsize 0.8*marker linecolor rgb colour(legend_style[i])
