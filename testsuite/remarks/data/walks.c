/* Ways to walk through arrays. GCC's -O2 vectorises none, and each is told why. */
struct image {
  int *pixels;
  int width;
};

int grid[100][100];

void by_cursor(short *out, short *in, short *end) {
  while (in != end) {
    *out++ = *in++ * 3 + 1;
  }
}

void by_offset(int *out, int *in, int n, long j) {
  for (long i = 0; i < n; i++) {
    out[j * n + i] = in[i + j] * 3 + 1;
  }
}

void by_row(int *out, int j, int n) {
  for (int i = 0; i < n; i++) {
    out[i] = grid[j][i] * 3 + 1;
  }
}

void by_bytes(char *out, char *in, long n) {
  for (long i = 0; i < n; i++) {
    *(int *)(out + (i << 2)) = *(int *)(in + 4 * i) * 3 + 1;
  }
}

void by_difference(int *out, int *in, long n) {
  for (long left = n; left > 0; left--) {
    out[n - left] = in[n - left] * 3 + 1;
  }
}

void by_member(struct image *out, struct image *in) {
  for (int i = 0; i < in->width; i++) {
    out->pixels[i] = in->pixels[i] * 3 + 1;
  }
}

void of_doubles(double *out, double *in, int n) {
  for (int i = 0; i < n; i++) {
    out[i] = in[i] * 3;
  }
}

int of_sum(int *in, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    sum += in[i] * 3;
  }
  return sum;
}
