;; SPDX-License-Identifier: MIT
;; Collects garbage, recurses deeply, re-enters continuations and multiplies big numbers.
(define (numbers n) (if (= n 0) '() (cons n (numbers (- n 1)))))
(define (factorial n) (if (= n 0) 1 (* n (factorial (- n 1)))))

(define (reenter times)
  (let ((again #f) (count 0))
    (call-with-current-continuation (lambda (k) (set! again k)))
    (set! count (+ count 1))
    (if (< count times) (again #f) count)))

(define (churn n sum)
  (if (= n 0) sum (churn (- n 1) (+ sum (length (map list (numbers 5000)))))))

(let loop ((n (read)))
  (if (eof-object? n)
      (exit 3)
      (begin
        (write (list (churn 10 n) (reenter (* 100 n)) (factorial (* 900 n))))
        (newline)
        (loop (read)))))
