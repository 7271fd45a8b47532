package google

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/oauth2"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool/signin"
)

// Name is what `errand tools login` calls Google.
const Name = "google"

const (
	sheetsScope   = "https://www.googleapis.com/auth/spreadsheets"
	calendarScope = "https://www.googleapis.com/auth/calendar.events"
	readOnly      = ".readonly"
)

// ErrNoClient means that there is no OAuth client to sign in with.
var ErrNoClient = errors.New("signing in to Google takes an OAuth client of type Desktop, made at https://console.cloud.google.com/auth/clients: " +
	"set client_id and client_secret under [tools.google], or GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET")

// Account is where the sign-in is kept.
func Account(cfg *config.Config) signin.Account {
	return signin.Account{Home: cfg.Home, Name: Name, Resource: host(cfg, "https://www.googleapis.com")}
}

func host(cfg *config.Config, usual string) string {
	if base := cfg.Tools.Google.BaseURL; base != "" {
		return strings.TrimRight(base, "/")
	}
	return usual
}

// Login signs the person in through their browser, and stores the grant.
func Login(ctx context.Context, cfg *config.Config, onlyRead bool, show signin.Show) error {
	settings := cfg.Tools.Google
	if settings.ClientID == "" || settings.ClientSecret == "" {
		return ErrNoClient
	}
	loopback, err := signin.Listen(0)
	if err != nil {
		return err
	}
	defer loopback.Close()
	client := &oauth2.Config{
		ClientID: settings.ClientID, ClientSecret: settings.ClientSecret, RedirectURL: loopback.URL(),
		Scopes: []string{sheetsScope, calendarScope},
		Endpoint: oauth2.Endpoint{
			AuthURL:   host(cfg, "https://accounts.google.com") + "/o/oauth2/v2/auth",
			TokenURL:  host(cfg, "https://oauth2.googleapis.com") + "/token",
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}
	if onlyRead {
		client.Scopes = []string{sheetsScope + readOnly, calendarScope + readOnly}
	}
	verifier := oauth2.GenerateVerifier()
	// Without prompt=consent, a second sign-in gets no refresh token.
	consent := client.AuthCodeURL(rand.Text(), oauth2.AccessTypeOffline, oauth2.ApprovalForce, oauth2.S256ChallengeOption(verifier))
	answer, err := loopback.Await(ctx, consent, show)
	if err != nil {
		return err
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: signin.RequestTimeout})
	token, err := client.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		return fmt.Errorf("no token came from Google (%.300w): check client_id and client_secret under [tools.google]", err)
	}
	granted := client.Scopes
	if scopes, _ := token.Extra("scope").(string); scopes != "" { // the person may have unticked one
		granted = strings.Fields(scopes)
	}
	return Account(cfg).Save(client, token, granted, "")
}
