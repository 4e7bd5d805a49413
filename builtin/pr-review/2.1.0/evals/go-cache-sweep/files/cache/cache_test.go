package cache

import (
	"testing"
	"time"
)

func TestGet(t *testing.T) {
	c := New()
	c.Set("a", "1", time.Hour)
	if got, _ := c.Get("a"); got != "1" {
		t.Fatalf("got %q", got)
	}
}
