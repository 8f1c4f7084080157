
# Bars with intervals. Block 0 of the data holds the bars, and block 1 the text beside and between them.
legend_shape(i) = 5
eval mark_legend

set border 1
unset ytics
set yrange [height - top - bottom:0]
set xrange [low:high]
if (logarithmic) {
  set logscale x
  set xtics ('1×' 1)
  unset mxtics
  if (high/low < 4) {
    set for [value in '0.5 0.7 0.8 0.9 1.1 1.2 1.5 3'] xtics add (value.'×' real(value))
  }
  # Long labels can leave too few points for three ticks in a decade.
  step = tick_step(low, high)
  step = step == 1 && high/low > 30 && (width - left - right)/log10(high/low) < 50 ? 3 : step
  set for [k=-36:36:step] xtics add (tick_text(tick(k)).'×' tick(k))
} else {
  step = high < 1.6 ? 25 : high < 3.1 ? 50 : 100*ceil(high/6)
  set xtics ('0%%' 0)
  set for [k=1:6] xtics add (sprintf('%d%%%%', step*k) step*k/100.)
  set arrow from 1, graph 0 to 1, graph 1 nohead linewidth 0.4 linecolor rgb '#555555'
}
set grid xtics linestyle 100

origin = logarithmic ? 1 : 0
text(place) = strcol(2) eq place ? $1 : NaN
plot data index 0 using (origin):1:(origin):($3 < low ? low : $3):($1 - $2/2):($1 + $2/2):(colour($6)) \
       with boxxyerror fillstyle solid noborder linecolor rgb variable, \
     data index 0 using (origin):($1 - $2/2 - 0.9):(0):($2 + 1.8) with vectors nohead linewidth 0.4 linecolor rgb '#555555', \
     data index 0 using 4:1:($5 - $4):(0) with vectors nohead linewidth 0.7 linecolor rgb '#000000', \
     data index 1 using (low):(text('left')):3 with labels right offset screen across(-3), 0 font small, \
     data index 1 using (high):(text('right')):3 with labels right offset screen across(right - 3), 0 font small, \
     data index 1 using (low):(text('heading')):3 with labels left offset screen across(3 - left), 0 \
       font 'Helvetica Bold,6'
