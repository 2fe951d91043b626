#!/bin/sh
# Makes the files here with OpenSSL and Java's keytool. The keys guard nothing.
# A root CA signs an intermediate one, which signs the client.
set -eu
cd "$(dirname "$0")"
rm -f ./*.pem ./*.der ./*.p12 ./*.jks
store=hunter2-store key=hunter2-key

issue() { # name, then more options
	name=$1
	shift
	openssl req -x509 -days 36500 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
		-subj "/CN=$name" -keyout "$name-key.pem" -out "$name.pem" "$@"
}
trust() { # store, its type
	keytool -importcert -noprompt -alias a-root -file root.pem -keystore "$1" -storetype "$2" -storepass $store
}

issue root
issue intermediate -CA root.pem -CAkey root-key.pem
issue client -CA intermediate.pem -CAkey intermediate-key.pem -addext basicConstraints=CA:FALSE
rm root-key.pem intermediate-key.pem
cat client.pem intermediate.pem >chain.pem

openssl x509 -in root.pem -outform der -out root.der
openssl x509 -in client.pem -outform der -out client.der
openssl pkey -in client-key.pem -outform der -out key.der
openssl pkcs8 -topk8 -in client-key.pem -passout pass:$key -out key-pbes2.pem
openssl pkcs8 -topk8 -in client-key.pem -passout pass:$key -outform der -out key-pbes2.der
openssl pkcs8 -topk8 -in client-key.pem -passout pass:$key -v1 PBE-SHA1-3DES -out key-3des.pem
openssl ec -in client-key.pem -passout pass:$key -aes256 -out key-traditional.pem

openssl pkcs12 -export -in chain.pem -inkey client-key.pem -name client -passout pass:$store -out openssl.p12
openssl pkcs12 -export -legacy -in chain.pem -inkey client-key.pem -passout pass:$store -out legacy.p12
openssl pkcs12 -export -nokeys -in root.pem -passout pass:$store -out unmarked.p12
trust trust.jks jks
trust trust.p12 pkcs12

# As in Kafka's own guide, these key stores also hold the CA.
trust keytool.jks jks
trust keytool.p12 pkcs12
copy="keytool -importkeystore -srckeystore openssl.p12 -srcstorepass $store -srcalias client -deststorepass $store"
$copy -destkeystore keytool.jks -deststoretype jks -destkeypass $key
$copy -destkeystore keytool.p12 -deststoretype pkcs12
