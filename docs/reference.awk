# Shows Doxygen the public part of a header. It blanks private sections, the specialisations for
# std and Eigen, and `detail` but for the classes whose members public types have. It relies on
# clang-format's layout, and keeps the line numbers.
function flush(shown,  i) {
  for (i = 0; i < held; ++i) print shown ? lines[i] : ""
  held = 0
}

/^namespace (mfed::)?(detail[:a-z]*|Eigen) \{/ { hidden = 1; print; next }
/^\}  \/\/ namespace (mfed::)?(detail[:a-z]*|Eigen)$/ { flush(0); hidden = 0; print; next }
/^(class|struct) (GaussianBase|ParticleBase|Step|Extremum|Combined|Scaled) / { flush(1); kept = 1 }
/^ private:/ { private = 1 }
/^ (public|protected):|^\};/ { private = 0 }
private || /^struct std::|^ *friend [A-Za-z:<>]+;/ { flush(0); print ""; next }
!hidden && /^template <.*>$/ { lines[held++] = $0; next }
hidden && !kept { if ($0 == "") { flush(0); print } else lines[held++] = $0; next }
/^\};/ { kept = 0 }
{ flush(1); print }
