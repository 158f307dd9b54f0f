#!/usr/bin/env bash
# The lab's certificates. hive-lab sources this file.
# The folder tls in the lab's home has two kinds, both for localhost alone, so 127.0.0.1 is another host:
#   ca            signed by the lab's CA
#   self-signed   as `keytool -genkeypair` makes it, with the name in CN and no subjectAltName
# Each kind's trust store is there as KIND.jks, KIND.p12, KIND-aes.p12 (as Java 12 and later write it) and KIND.pem.
: "${home:?this file is a part of hive-lab}" "${jdk:?}"
store_password=lab-store-secret

keytool() { "$jdk/bin/keytool" -J-XX:TieredStopAtLevel=1 "$@" -noprompt -storepass "$store_password"; }

make_certificates() {
  local key=(-genkeypair -keyalg RSA -keysize 2048 -validity 3650 -keypass "$store_password") kind
  keytool "${key[@]}" -keystore authority.jks -alias ca -dname 'CN=hiveplan lab CA' -ext bc:c
  keytool -exportcert -rfc -keystore authority.jks -alias ca -file ca.pem
  keytool "${key[@]}" -keystore self-signed-key.jks -alias server -dname CN=localhost
  keytool -exportcert -rfc -keystore self-signed-key.jks -alias server -file self-signed.pem
  keytool "${key[@]}" -keystore ca-key.jks -alias server -dname CN=localhost
  keytool -certreq -keystore ca-key.jks -alias server -file request.pem
  keytool -gencert -rfc -keystore authority.jks -alias ca -validity 3650 -ext san=dns:localhost -infile request.pem -outfile signed.pem
  cat signed.pem ca.pem | keytool -importcert -keystore ca-key.jks -alias server
  for kind in ca self-signed; do
    keytool -importcert -file $kind.pem -keystore $kind.jks -storetype JKS
    keytool -importcert -file $kind.pem -keystore $kind.p12 -storetype PKCS12 -J-Dkeystore.pkcs12.legacy
    keytool -importcert -file $kind.pem -keystore $kind-aes.p12 -storetype PKCS12 \
      -J-Dkeystore.pkcs12.{certProtectionAlgorithm=PBEWithHmacSHA256AndAES_256,macAlgorithm=HmacPBESHA256}
  done
}

install_tls() {
  [[ -f $home/tls/ready ]] && return
  rm -rf "$home/tls" && mkdir "$home/tls"
  (cd "$home/tls" && make_certificates) > "$home/tls/keytool.log" 2>&1 || { cat "$home/tls/keytool.log" >&2; exit 1; }
  touch "$home/tls/ready"
}

# Makes a server show a certificate of kind $1.
use_tls() {
  install_tls
  settings+=(hive.server2.use.SSL=true hive.server2.keystore.{path="$home/tls/$1-key.jks",password="$store_password"})
}

# What a URL needs to trust that kind.
trusting() { echo ";sslTrustStore=$home/tls/$1.jks;trustStorePassword=$store_password"; }
