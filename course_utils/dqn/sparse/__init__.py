"""The Nature CNN on a CPU, computing only what differs between screens. Skip it on a first reading.

Atari screens are mostly the same picture. So one background screen goes through the network in full, and
for each real screen a layer adds to the background's sums only the inputs that differ from the
background's. A ReLU that is off for both passes no difference on. The function and its gradient are those of
`networks.NatureCNN`, up to rounding, whatever the screens show; only the time depends on them.

`network` is the module. `listing` and `convolution` are its loops, over `arrays`, in the vector arithmetic
of `lanes`.
"""
