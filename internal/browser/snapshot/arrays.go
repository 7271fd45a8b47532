package snapshot

import "bytes"

// rows is an array of arrays of numbers in one allocation. Nearly all of a capture is such arrays, and decoding
// them by reflection took more than half of a large page's time and memory.
type rows[T int32 | float32] struct {
	flat []T
	ends []int32
}

func (r *rows[T]) count() int { return len(r.ends) }

func (r *rows[T]) row(i int) []T {
	if i == 0 {
		return r.flat[:r.ends[0]]
	}
	return r.flat[r.ends[i-1]:r.ends[i]]
}

// UnmarshalJSON is given only valid JSON. Boxes need no exponents but for values next to nothing, which count as 0.
func (r *rows[T]) UnmarshalJSON(data []byte) error {
	r.flat = make([]T, 0, bytes.Count(data, []byte{','})+1)
	r.ends = make([]int32, 0, bytes.Count(data, []byte{']'}))
	for i := 1; i < len(data)-1; {
		if data[i] == ']' {
			r.ends = append(r.ends, int32(len(r.flat)))
		}
		if data[i] != '-' && !isDigit(data[i]) {
			i++
			continue
		}
		sign, value, unit := 1.0, 0.0, 0.0
		for ; i < len(data) && data[i] != ',' && data[i] != ']'; i++ {
			switch c := data[i]; {
			case c == '-' && value == 0:
				sign = -1
			case c == '.':
				unit = 1
			case !isDigit(c):
				sign = 0
			case unit == 0:
				value = value*10 + float64(c-'0')
			default:
				unit /= 10
				value += unit * float64(c-'0')
			}
		}
		r.flat = append(r.flat, T(sign*value))
	}
	return nil
}

// numbers is an array of whole numbers.
type numbers []int32

func (n *numbers) UnmarshalJSON(data []byte) error {
	var all rows[int32]
	err := all.UnmarshalJSON(data)
	*n = all.flat
	return err
}
