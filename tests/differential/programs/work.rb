# SPDX-License-Identifier: MIT
# Switches fibers, collects garbage, and catches the overflow of its stack.
def forever(n) = [n].each { forever(n + 1) }

def overflows?
  forever(0)
rescue SystemStackError
  true
end

$stdout.sync = true
$stdin.each_line do |line|
  n = line.to_i
  squares = Enumerator.new { |out| 1.step { |i| out << (i * i * n).to_s } }
  text = Thread.new { Array.new(3000) { |i| (i * n).to_s }.join }.value + Array.new(3000) { squares.next }.join
  GC.start
  p [text.scan(/(\d)\1+/).size, overflows?, 7**(900 * n) % 1_000_003]
end
