// The dot product of two vectors
// nestmark: quick n=10007; standard n=16777216; full n=134217728
void dot(int n, const double x[n], const double y[n], double result[1]) {
#pragma scop
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  result[0] = sum;
#pragma endscop
}
