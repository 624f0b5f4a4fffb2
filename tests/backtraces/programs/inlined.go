package main

type Shelf struct{ items []int }

func pick(items []int, at int) int { return items[at] }

//go:noinline
func (s *Shelf) Take(at int) int { return pick(s.items, at) + 1 }

//go:noinline
func apply[T any](value T, f func(T) int) int { return f(value) + 1 }

func main() {
	shelf := &Shelf{}
	println(apply(3, func(at int) int { return shelf.Take(at) + 2 }))
}
