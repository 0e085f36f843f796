// What tour.con does, in C.
int primes[] = {2, 3, 5, 7};
int answer;

int square(int n) {
  return n * n;
}

void tour(void) {
  int sum = 6 + 7;
  int min = sum < 20 ? sum : 20;
  int five = primes[2];
  int more = min + 1;
  int most = more + 1;
  int area = square(five);
  int *null = 0;
  int bad = *null;
  int worse = bad + area;
  answer = worse;
}
