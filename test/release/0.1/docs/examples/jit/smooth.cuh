template <class T>
SLUICE_KERNEL void smooth(Index i, View<T const> in, double share, View<float> out) {
  T const neighbours = in[max(i - 1, 0)] + in[min(i + 1, in.size() - 1)];
  out[i] = (1 - 2 * share) * in[i] + share * neighbours;
}
