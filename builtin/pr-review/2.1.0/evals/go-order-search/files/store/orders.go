package store

import (
	"context"
	"database/sql"
	"net/url"
)

// Store reads orders from Postgres.
type Store struct{ db *sql.DB }

// CountOrders counts a customer's orders. params is the request's query string.
func (s *Store) CountOrders(ctx context.Context, customer int64, params url.Values) (int, error) {
	query := "SELECT count(*) FROM orders WHERE customer_id = $1"
	args := []any{customer}
	if since := params.Get("since"); since != "" {
		query += " AND created_at >= $2"
		args = append(args, since)
	}

	var count int
	err := s.db.QueryRowContext(ctx, query, args...).Scan(&count)
	return count, err
}
