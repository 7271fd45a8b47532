package ledger

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
)

const (
	keyPrefix     = "errand-"
	keyIDLength   = 8
	maxNameLength = 100
)

// ErrUnknownKey is the answer to a key that was never made, or has been revoked.
var ErrUnknownKey = errors.New("the key is unknown or revoked")

// User is who a key belongs to. Quota is the user's, however many keys they have.
type User struct {
	Name, Plan string
	// Secret signs what the gateway hands this user to send back.
	Secret string
}

// Key describes a key without revealing it. Its ID is how the key begins, after "errand-".
type Key struct {
	ID      string    `json:"id"`
	User    string    `json:"user"`
	Plan    string    `json:"plan"`
	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"`
}

// A key is 130 random bits, so a fast hash without salt is enough.
func hashKey(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

// UserName checks a name and puts it in lower case, so that Ada and ada share one quota.
func UserName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@._+-", r)
	}
	if name == "" || len(name) > maxNameLength || strings.ContainsFunc(name, isOdd) || strings.ContainsAny(name[:1], "@+-") {
		return "", fmt.Errorf("%.120q is not a user name: use up to %d letters, digits and @ . _ + -, starting with a letter or digit", name, maxNameLength)
	}
	return name, nil
}

// AddKey makes a key for a user, whom it creates or moves to the plan. Only the key's hash is stored.
func (l *Ledger) AddKey(ctx context.Context, user, plan string) (string, error) {
	id := strings.ToLower(rand.Text()[:keyIDLength])
	key := keyPrefix + id + "-" + rand.Text()
	return key, l.db.Tx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO gateway_users (name, plan, secret) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET plan = excluded.plan`, user, plan, rand.Text())
		if err == nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO gateway_keys (hash, id, user_name, created) VALUES ($1, $2, $3, $4)`,
				hashKey(key), id, user, time.Now().UnixMilli())
		}
		return err
	})
}

// SetPlan moves a user to a plan.
func (l *Ledger) SetPlan(ctx context.Context, user, plan string) (found bool, err error) {
	n, err := l.alter(ctx, `UPDATE gateway_users SET plan = $1 WHERE name = $2`, plan, user)
	return n > 0, err
}

// Revoke ends a key, given whole or by its id, or all the keys of a user. It counts those that were live.
func (l *Ledger) Revoke(ctx context.Context, which string) (int64, error) {
	which = strings.TrimSpace(which)
	return l.alter(ctx, `UPDATE gateway_keys SET revoked = $1 WHERE revoked = 0 AND (id = $2 OR user_name = $2 OR hash = $3)`,
		time.Now().UnixMilli(), strings.ToLower(which), hashKey(which))
}

func (l *Ledger) alter(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := l.db.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Keys lists every key, revoked ones too.
func (l *Ledger) Keys(ctx context.Context) ([]Key, error) {
	return query(ctx, l, func(rows *sql.Rows, key *Key) error {
		var created, revoked int64
		err := rows.Scan(&key.ID, &key.User, &key.Plan, &created, &revoked)
		key.Created = time.UnixMilli(created).UTC()
		if revoked != 0 {
			key.Revoked = time.UnixMilli(revoked).UTC()
		}
		return err
	}, `SELECT id, name, plan, created, revoked FROM gateway_keys JOIN gateway_users ON name = user_name ORDER BY name, created`)
}

const authenticateSQL = `SELECT name, plan, secret FROM gateway_keys JOIN gateway_users ON name = user_name WHERE hash = $1 AND revoked = 0`

// Authenticate finds a key's user. Nothing is cached, so a revocation holds at once on every gateway.
func (l *Ledger) Authenticate(key string) (user User, err error) {
	if !strings.HasPrefix(key, keyPrefix) {
		return user, ErrUnknownKey
	}
	ctx, cancel := l.hotContext()
	defer cancel()
	err = l.authenticate.QueryRowContext(ctx, hashKey(key)).Scan(&user.Name, &user.Plan, &user.Secret)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrUnknownKey
	}
	return user, err
}

// hotContext bounds a query to a server that may have gone. SQLite needs no bound, and would start a goroutine to watch one.
func (l *Ledger) hotContext() (context.Context, context.CancelFunc) {
	if l.db.Postgres {
		return context.WithTimeout(context.Background(), postgresTimeout)
	}
	return context.Background(), func() {}
}

func query[T any](ctx context.Context, l *Ledger, scan func(*sql.Rows, *T) error, text string, args ...any) ([]T, error) {
	rows, err := l.db.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	list := []T{}
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, rows.Err()
}
