;; SPDX-License-Identifier: MIT
;; Collects garbage, unwinds from errors, one of them a trap, and multiplies big numbers.
(defun tree (depth)
  (if (zerop depth) (list depth) (cons (tree (1- depth)) (tree (1- depth)))))

(defun attempt (function &rest arguments)
  (handler-case (apply function arguments) (error () :failed)))

(loop for n = (read *standard-input* nil) while n do
  (let ((kept (tree 13)))
    #+sbcl (sb-ext:gc)
    (print (list (length kept) (attempt #'/ 1.0 (- n n 0.0)) (attempt #'car n)
                 (mod (expt 7 (* 9000 n)) (1- (expt 2 127)))))
    (finish-output)))
