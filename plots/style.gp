
# What all plots share: the page, the heading and the legend. Lengths are in points; the width is one column's.
width = 252.
# Without a title, so much of the top is left off the page.
page = height - cropped
scale = format eq 'png' ? 6. : format eq 'svg' ? 2. : 1.
set encoding utf8
if (format eq 'svg') {
  set terminal svg size width*scale, page*scale font 'Helvetica,Arial,7' fontscale scale linewidth scale \
    noenhanced background '#ffffff'
  marker = 1.
}
if (format eq 'png') {
  set terminal pngcairo size width*scale, page*scale font 'Helvetica,7' fontscale 0.75*scale linewidth scale \
    noenhanced background '#ffffff'
  marker = 0.38*scale
}
if (format eq 'pdf') {
  set terminal pdfcairo size width/72, page/72. font 'Helvetica,7' fontscale 0.75 linewidth 2 noenhanced
  marker = 0.42
}
set output name.'.'.format
set datafile separator tab
data = name.'.dat'

across(points) = points/width
down(points) = 1 - (points - cropped)/(1.*page)
set lmargin at screen across(left)
set rmargin at screen across(width - right)
set tmargin at screen down(top)
set bmargin at screen down(height - bottom)

# Okabe and Ito's colours, then Tol's: both sets stay apart for colour-blind readers. Then greys, for 13 to 15.
array colours[15] = [0x0072b2, 0xd55e00, 0x009e73, 0xe69f00, 0x56b4e9, 0xcc79a7, 0x332288, 0x882255, 0x999933, \
                     0x44aa99, 0xaa4499, 0xddcc77, 0x8c8c8c, 0x000000, 0xececec]
array shapes[15] = [7, 5, 9, 11, 13, 6, 4, 8, 10, 12, 1, 2, 5, 7, 5]
colour(style) = colours[int(style)]
small = ',6'

set border 3 linewidth 0.5
set tics nomirror out scale 0.4
set style line 100 linecolor rgb '#dddddd' linewidth 0.4
unset key

set label title at screen across(3), down(8) font 'Helvetica Bold,8'
set label subtitle at screen across(3), down(18) textcolor rgb '#555555' font small
set label x_title at graph 0.5, screen down(height - bottom + 21) center

# The legend is placed by hand, because each terminal would lay gnuplot's own out differently.
legend_x(i) = across(7 + (i - 1) % legend_columns * legend_width)
legend_y(i) = down(height - bottom + 33 + (i - 1) / legend_columns * 9)
set for [i=1:legend_count] label legend[i] at screen legend_x(i) + across(6), legend_y(i) font small
mark_legend = "set for [i=1:legend_count] label '' at screen legend_x(i), legend_y(i) point pointtype legend_shape(i) " \
              ."pointsize 1.2*marker linewidth 0.6 linecolor rgb colour(legend_style[i])"

# Logarithmic axes have ticks at 1, 2 and 5 times the powers of ten, or at the powers alone where the span is wide.
tick(k) = 10.**floor(k/3.) * (1 + ((k % 3 + 3) % 3)**2)
tick_step(low, high) = high/low > 3e6 ? 6 : high/low > 300 ? 3 : 1
tick_text(value) = value >= 1e6 ? sprintf('%.0fM', value/1e6) : value >= 1e4 ? sprintf('%.0fk', value/1e3) \
                   : sprintf('%.'.int(value < 1 ? ceil(-log10(value) - 1e-6) : 0).'f', value)
