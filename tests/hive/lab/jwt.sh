#!/usr/bin/env bash
# Signed tokens for Hive 4. hive-lab sources this file. It needs openssl and Python 3.
# The server's folder gets dba.jwt, which is good for a day, and expired.jwt.
: "${home:?this file is a part of hive-lab}"

base64url() { base64 -w0 | tr '+/' '-_' | tr -d =; }

# A token of dba that ends $1 seconds from now.
token() {
  local text
  text=$(printf '{"alg":"RS256","kid":"lab"}' | base64url).$(printf '{"sub":"dba","exp":%d}' $(($(date +%s) + $1)) | base64url)
  echo "$text.$(printf %s "$text" | openssl dgst -sha256 -sign jwt.key | base64url)"
}

use_jwt() {
  local modulus
  openssl genrsa -out jwt.key 2048 2> /dev/null
  token 86400 > dba.jwt
  token -60 > expired.jwt
  modulus=$(openssl rsa -in jwt.key -noout -modulus | cut -d= -f2 | basenc --base16 -d | base64url)
  mkdir jwks
  printf '{"keys":[{"kty":"RSA","kid":"lab","alg":"RS256","e":"AQAB","n":"%s"}]}' "$modulus" > jwks/keys.json
  # Hive 4.0.1 fetches the keys over HTTP, and from no file.
  background jwks python3 -u -m http.server --bind 127.0.0.1 --directory jwks 0
  await jwks grep -q '^Serving' jwks.log
  settings+=(hive.server2.authentication.jwt.jwks.url="$(grep -o 'http://[0-9.:]*' jwks.log)/keys.json")
}
