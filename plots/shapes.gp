
# A map of launch shapes. The data's blocks hold the cells, the names of the rows and the names of the columns.
set label answer at screen across(3), down(29) font small
set label defaults at screen across(3), down(38) font small

unset border
unset tics
unset colorbox
set xrange [0:columns]
set yrange [rows:0]
# One hue, so that it also reads in grey. Most of its range goes to the shapes that are nearly the fastest.
set palette defined (0 '#f7fbff', 0.5 '#deebf7', 0.8 '#9ecae1', 0.9 '#4292c6', 1 '#08306b')
set cbrange [0:1]

plot data index 0 using 1:2:(0.48):(0.46):3 with boxxyerror fillstyle solid noborder linecolor palette, \
     data index 0 using 1:($3 == 1 ? $2 : NaN):(0.48):(0.46) with boxxyerror fillstyle empty linewidth 1.4 \
       linecolor rgb colour(4), \
     data index 0 using 1:2:4:($3 > 0.88 ? 0xffffff : 0) with labels center textcolor rgb variable font small, \
     data index 1 using (0):1:2 with labels right offset screen across(-3), 0 font small, \
     data index 2 using 1:(rows):2 with labels center offset screen 0, screen -7./page font small
