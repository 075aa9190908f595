package attest

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"slices"
	"time"

	"github.com/digitorus/pkcs7"
	"github.com/digitorus/timestamp"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

// Timestamp asks the RFC 3161 authority at url to timestamp a signed
// checkpoint, and returns its response. The stamp covers the whole note: for a
// signature alone, a key and a message that fit it can be made up afterwards.
func Timestamp(ctx context.Context, url string, checkpoint []byte) ([]byte, error) {
	nonce := new(big.Int).SetBytes([]byte(rand.Text()[:16]))
	query, err := timestamp.CreateRequest(bytes.NewReader(checkpoint), &timestamp.RequestOptions{Hash: crypto.SHA256, Certificates: true, Nonce: nonce})
	if err != nil {
		return nil, err
	}
	response, err := post(ctx, url, query)
	if err != nil {
		return nil, err
	}
	stamp, err := parseTimestamp(response, checkpoint)
	if err != nil {
		return nil, err
	}
	if stamp.Nonce == nil || stamp.Nonce.Cmp(nonce) != 0 {
		return nil, errors.New("the timestamp answers another request")
	}
	return response, nil
}

func post(ctx context.Context, url string, query []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(query))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/timestamp-query")
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return io.ReadAll(io.LimitReader(response.Body, 1<<20))
}

func parseTimestamp(response, checkpoint []byte) (stamp *timestamp.Timestamp, err error) {
	defer func() {
		// The BER reader under this library indexes past the end of some malformed input.
		if recover() != nil {
			stamp, err = nil, errors.New("the timestamp is malformed")
		}
	}()
	if stamp, err = timestamp.ParseResponse(response); err != nil {
		return nil, fmt.Errorf("the timestamp is malformed: %w", err)
	}
	if sum := sha256.Sum256(checkpoint); stamp.HashAlgorithm != crypto.SHA256 || !bytes.Equal(stamp.HashedMessage, sum[:]) {
		return nil, errors.New("the timestamp is for another checkpoint")
	}
	return stamp, nil
}

// MatchTimestamp checks that a response is for this checkpoint. It says
// nothing of who made it: [VerifyTimestamp] does.
func MatchTimestamp(response, checkpoint []byte) error {
	_, err := parseTimestamp(response, checkpoint)
	return err
}

// ParseAuthority reads the certificates, in PEM, that a verifier trusts for timestamps.
func ParseAuthority(text []byte) ([]*x509.Certificate, error) {
	certs, err := cryptoutils.UnmarshalCertificatesFromPEM(text)
	if err != nil || len(certs) == 0 {
		return nil, errors.New("not a certificate in PEM")
	}
	return certs, nil
}

// VerifyTimestamp checks that a response is for this checkpoint, and was signed
// under a timestamping certificate that is one of trusted or chains to one.
// It returns the time by which the checkpoint existed.
func VerifyTimestamp(response, checkpoint []byte, trusted []*x509.Certificate) (time.Time, error) {
	stamp, err := parseTimestamp(response, checkpoint)
	if err != nil {
		return time.Time{}, err
	}
	token, err := pkcs7.Parse(stamp.RawToken)
	if err != nil {
		return time.Time{}, fmt.Errorf("the timestamp is malformed: %w", err)
	}
	options := x509.VerifyOptions{
		Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(),
		KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping}, CurrentTime: stamp.Time,
	}
	for _, cert := range token.Certificates {
		options.Intermediates.AddCert(cert)
	}
	for _, cert := range trusted {
		options.Roots.AddCert(cert)
	}
	token.Certificates = append(token.Certificates, trusted...)
	// A certificate with no stated use would pass the chain check for any use.
	if signer := token.GetOnlySigner(); signer == nil || !slices.Contains(signer.ExtKeyUsage, x509.ExtKeyUsageTimeStamping) {
		return time.Time{}, errors.New("the timestamp was not signed under one timestamping certificate")
	}
	if err := token.VerifyWithOpts(options); err != nil {
		return time.Time{}, fmt.Errorf("the timestamp is not from the authority that you trust: %w", err)
	}
	return stamp.Time.UTC(), nil
}
