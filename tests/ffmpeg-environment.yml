# The tests of videos need this program. It is kept apart, since it is large and building needs none.
name: reverie-ffmpeg
channels:
  - conda-forge
dependencies:
  - ffmpeg=8
