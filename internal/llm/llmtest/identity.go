package llmtest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Secret is what Identity takes in exchange for a Token: a client secret, a web identity, or a host's own password.
const Secret = "secret~0123456789abcdef"

// Identity fakes the services that give out the clouds' credentials: Microsoft Entra ID and a managed identity,
// AWS's token service and a container's role, and Google's token endpoint and metadata server.
type Identity struct {
	// URL serves them all. Entra must be asked at SecureURL, whose certificate is in CAFile.
	URL, SecureURL, CAFile string
	// Exchanges counts the requests for a token.
	Exchanges atomic.Int64

	folder string
}

var serviceAccountKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// ServeIdentity starts the services on loopback until the test ends.
func ServeIdentity(t testing.TB) *Identity {
	id := &Identity{folder: t.TempDir()}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /tenant/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		base := id.SecureURL + "/tenant"
		writeJSON(w, http.StatusOK, fields{"issuer": base + "/v2.0", "authorization_endpoint": base + "/oauth2/v2.0/authorize", "token_endpoint": base + "/oauth2/v2.0/token"})
	})
	mux.HandleFunc("GET /computeMetadata/v1/project/project-id", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, GoogleProject) })
	for pattern, exchange := range map[string]http.HandlerFunc{
		"POST /tenant/oauth2/v2.0/token": entraToken, "GET /managed": managedToken,
		"POST /{$}": assumeRole, "GET /container": containerRole,
		"POST /google": id.googleToken, "GET /computeMetadata/v1/instance/service-accounts/default/token": metadataToken,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			id.Exchanges.Add(1)
			exchange(w, r)
		})
	}
	plain, secure := httptest.NewServer(mux), httptest.NewTLSServer(mux)
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	id.URL, id.SecureURL = plain.URL, secure.URL
	id.CAFile = id.File(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	return id
}

// Sealed is an environment in which no credential chain can find this machine's credentials or ask a real metadata address.
func (id *Identity) Sealed() map[string]string {
	nowhere := filepath.Join(id.folder, "nowhere")
	return map[string]string{
		"HOME": id.folder, "APPDATA": id.folder, "AWS_CONFIG_FILE": nowhere, "AWS_SHARED_CREDENTIALS_FILE": nowhere,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL_STS": id.URL,
		"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential", "AZURE_AUTHORITY_HOST": id.SecureURL,
		"GCE_METADATA_HOST": strings.TrimPrefix(id.URL, "http://"),
	}
}

// File writes a file that lasts as long as the test, and gives its path. It may be run as a program.
func (id *Identity) File(t testing.TB, name, content string) string {
	path := filepath.Join(id.folder, name)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// ServiceAccount writes a key file of Google's. Only the account "robot" exists.
func (id *Identity) ServiceAccount(t testing.TB, account string) string {
	key, err := serviceAccountKey()
	if err != nil {
		t.Fatal(err)
	}
	return id.File(t, account+".json", encode(fields{
		"type": "service_account", "project_id": GoogleProject, "client_email": account + "@fake.example", "token_uri": id.URL + "/google",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	}))
}

func grant(w http.ResponseWriter) {
	writeJSON(w, http.StatusOK, fields{"access_token": Token, "token_type": "Bearer", "expires_in": 3600})
}

func entraToken(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.FormValue("grant_type") != "client_credentials" || !strings.Contains(r.FormValue("scope"), "https://cognitiveservices.azure.com/.default"):
		writeJSON(w, http.StatusBadRequest, fields{"error": "invalid_scope", "error_description": "AADSTS70011: The scope is not valid."})
	case r.FormValue("client_secret") != Secret:
		writeJSON(w, http.StatusUnauthorized, fields{"error": "invalid_client",
			"error_description": "AADSTS7000222: The provided client secret keys for app 'app' are expired. Visit the Azure portal.\r\nTrace ID: 1"})
	default:
		grant(w)
	}
}

func managedToken(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("X-Identity-Header") != Secret || r.FormValue("resource") != "https://cognitiveservices.azure.com" {
		http.Error(w, "{}", http.StatusBadRequest)
		return
	}
	writeJSON(w, http.StatusOK, fields{"access_token": Token, "token_type": "Bearer", "expires_on": fmt.Sprint(time.Now().Add(time.Hour).Unix())})
}

func inAnHour() string { return time.Now().Add(time.Hour).UTC().Format(time.RFC3339) }

func assumeRole(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/xml")
	if r.FormValue("Action") != "AssumeRoleWithWebIdentity" || r.FormValue("WebIdentityToken") != Secret {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `<ErrorResponse><Error><Code>ExpiredTokenException</Code><Message>Token is expired</Message></Error></ErrorResponse>`)
		return
	}
	fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>%s</AccessKeyId>
		<SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>%s</Expiration>
		</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, AWSAccessKey, AWSSecretKey, Token, inAnHour())
}

func containerRole(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != Secret {
		http.Error(w, "{}", http.StatusForbidden)
		return
	}
	writeJSON(w, http.StatusOK, fields{"AccessKeyId": AWSAccessKey, "SecretAccessKey": AWSSecretKey, "Token": Token, "Expiration": inAnHour()})
}

// GcloudLogin writes the file that gcloud leaves after a person's sign-in. Only Secret is a current refresh token.
func (id *Identity) GcloudLogin(t testing.TB, refreshToken string) string {
	return id.File(t, "login.json", encode(fields{
		"type": "authorized_user", "client_id": "gcloud", "client_secret": "public", "refresh_token": refreshToken,
		"quota_project_id": GoogleProject, "token_uri": id.URL + "/google",
	}))
}

// googleToken takes a person's refresh token, or an assertion that the service account's key has really signed.
func (id *Identity) googleToken(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("grant_type") == "refresh_token" {
		if r.FormValue("refresh_token") == Secret {
			grant(w)
		} else {
			writeJSON(w, http.StatusBadRequest, fields{"error": "invalid_grant", "error_description": "Token has been expired or revoked."})
		}
		return
	}
	header, rest, _ := strings.Cut(r.FormValue("assertion"), ".")
	payload, signature, _ := strings.Cut(rest, ".")
	claimsJSON, _ := base64.RawURLEncoding.DecodeString(payload)
	signatureBytes, _ := base64.RawURLEncoding.DecodeString(signature)
	digest := sha256.Sum256([]byte(header + "." + payload))
	var claims struct{ Iss, Aud, Scope string }
	key, err := serviceAccountKey()
	isSigned := err == nil && rsa.VerifyPKCS1v15(&key.PublicKey, crypto.SHA256, digest[:], signatureBytes) == nil
	isRight := json.Unmarshal(claimsJSON, &claims) == nil && claims.Iss == "robot@fake.example" &&
		claims.Aud == id.URL+"/google" && claims.Scope == "https://www.googleapis.com/auth/cloud-platform"
	if !isSigned || !isRight {
		writeJSON(w, http.StatusBadRequest, fields{"error": "invalid_grant", "error_description": "Invalid JWT Signature."})
		return
	}
	grant(w)
}

func metadataToken(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Metadata-Flavor") != "Google" {
		http.Error(w, "Missing Metadata-Flavor header.", http.StatusForbidden)
		return
	}
	grant(w)
}
