! SPDX-License-Identifier: MIT
module series
contains
  real(8) function term(i)
    integer, intent(in) :: i
    term = sin(real(i, 8)) / i
  end function
end module

program main
  use series
  real(8) :: total = 0
  do i = 1, 500
    total = total + term(i)
  end do
  print *, total
end program
