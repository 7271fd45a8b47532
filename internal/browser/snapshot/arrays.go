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

// parse is given only valid JSON. Boxes need no exponents but for values next to nothing, which count as 0.
func (r *rows[T]) parse(data []byte) {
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
		whole := int64(0) // most are small whole numbers
		for ; i < len(data) && isDigit(data[i]) && whole < 1<<32; i++ {
			whole = whole*10 + int64(data[i]-'0')
		}
		if i < len(data) && (data[i] == ',' || data[i] == ']') {
			r.flat = append(r.flat, T(whole))
			continue
		}
		sign, value, unit := 1.0, float64(whole), 0.0
		for ; i < len(data) && data[i] != ',' && data[i] != ']'; i++ {
			switch c := data[i]; {
			case c == '-' && value == 0:
				sign = -1
			case c <= ' ':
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
}

// numbers is an array of whole numbers.
type numbers []int32

func (n *numbers) parse(data []byte) {
	var all rows[int32]
	all.parse(data)
	*n = all.flat
}
