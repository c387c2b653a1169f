#include "proto/rpc/certificate.h"

#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <memory>
#include <vector>

#include "absl/strings/match.h"
#include "base/status.h"

namespace accrete {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

constexpr int kDaysValid = 20 * 365;

bool AddExtension(X509* certificate, int id, const std::string& value) {
  const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, nullptr, id, value.c_str()),
                                        X509_EXTENSION_free);
  return extension != nullptr && X509_add_ext(certificate, extension.get(), -1) == 1;
}

bool Sign(X509* certificate, EVP_PKEY* key, const std::string& server_name) {
  X509_NAME* name = X509_get_subject_name(certificate);
  const auto* common_name = reinterpret_cast<const unsigned char*>(server_name.c_str());
  // Valid since yesterday, for machines whose clocks are behind.
  return X509_set_version(certificate, X509_VERSION_3) == 1 &&
         ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
         X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr) != nullptr &&
         X509_time_adj_ex(X509_getm_notAfter(certificate), kDaysValid, 0, nullptr) != nullptr &&
         X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, common_name, -1, -1, 0) == 1 &&
         X509_set_issuer_name(certificate, name) == 1 && X509_set_pubkey(certificate, key) == 1 &&
         AddExtension(certificate, NID_subject_alt_name, "DNS:" + server_name) &&
         X509_sign(certificate, key, EVP_sha256()) > 0;
}

std::string Contents(BIO* buffer) {
  char* data = nullptr;
  const size_t size = BIO_get_mem_data(buffer, &data);
  return {data, size};
}

Owned<BIO> Reader(absl::string_view text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all};
}

// OpenSSL would otherwise ask on the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*user*/) { return -1; }

std::vector<Owned<X509>> ParseCertificates(absl::string_view pem) {
  std::vector<Owned<X509>> certificates;
  const Owned<BIO> reader = Reader(pem);
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, NoPassword, nullptr))
    certificates.emplace_back(next, X509_free);
  return certificates;
}

Owned<EVP_PKEY> ParseKey(absl::string_view pem) {
  return {PEM_read_bio_PrivateKey(Reader(pem).get(), nullptr, NoPassword, nullptr), EVP_PKEY_free};
}

absl::Status Verify(const std::vector<Owned<X509>>& chain, const std::string& trusted) {
  const Owned<X509_STORE> roots(X509_STORE_new(), X509_STORE_free);
  for (const Owned<X509>& root : ParseCertificates(trusted))
    X509_STORE_add_cert(roots.get(), root.get());
  const Owned<STACK_OF(X509)> links(sk_X509_new_null(), [](auto* own) { sk_X509_free(own); });
  for (const Owned<X509>& link : chain) sk_X509_push(links.get(), link.get());
  const Owned<X509_STORE_CTX> check(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  if (X509_STORE_CTX_init(check.get(), roots.get(), chain.front().get(), links.get()) == 1 &&
      X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_SERVER) == 1 &&
      X509_verify_cert(check.get()) == 1) {
    return absl::OkStatus();
  }
  return BadInput("clients would refuse the certificate (",
                  X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())),
                  "); it must be valid now, and self-signed or issued under the root in --ca");
}

// As gRPC matches them: the alternative names, or the common name if there are none.
std::string FirstName(X509* certificate) {
  const Owned<GENERAL_NAMES> names(static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(
                                       certificate, NID_subject_alt_name, nullptr, nullptr)),
                                   GENERAL_NAMES_free);
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), i);
    if (name->type != GEN_DNS) continue;
    const std::string text(name->d.dNSName->data, name->d.dNSName->data + name->d.dNSName->length);
    return absl::StartsWith(text, "*.") ? "accrete" + text.substr(1) : text;
  }
  std::array<char, 256> common{};
  if (names == nullptr) {
    X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName, common.data(),
                              common.size());
  }
  return common.data();
}

}  // namespace

absl::StatusOr<Certificate> MakeCertificate(const std::string& server_name) {
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Owned<X509> certificate(X509_new(), X509_free);
  const Owned<BIO> certificate_text(BIO_new(BIO_s_mem()), BIO_free_all);
  const Owned<BIO> key_text(BIO_new(BIO_s_mem()), BIO_free_all);
  if (key == nullptr || certificate == nullptr ||
      !Sign(certificate.get(), key.get(), server_name) ||
      PEM_write_bio_X509(certificate_text.get(), certificate.get()) != 1 ||
      PEM_write_bio_PrivateKey(key_text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) !=
          1) {
    return absl::InternalError("OpenSSL could not make a certificate; check its configuration");
  }
  return Certificate{Contents(certificate_text.get()), Contents(key_text.get())};
}

absl::StatusOr<std::string> CheckCertificate(const Certificate& certificate,
                                             const std::string& trusted, const std::string& host) {
  const std::vector<Owned<X509>> chain = ParseCertificates(certificate.certificate);
  if (chain.empty()) return BadInput("the file of --certificate has no certificate in PEM");
  const Owned<EVP_PKEY> key = ParseKey(certificate.private_key);
  if (key == nullptr) return BadInput("the file of --key has no key in PEM without a password");
  X509* own = chain.front().get();
  if (X509_check_private_key(own, key.get()) != 1)
    return BadInput("the key is not that of the first certificate in the file of --certificate");
  RETURN_IF_ERROR(Verify(chain, trusted));
  if (X509_check_host(own, host.c_str(), 0, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, nullptr) == 1 ||
      X509_check_ip_asc(own, host.c_str(), 0) == 1) {
    return host;
  }
  std::string name = FirstName(own);
  if (name.empty()) return BadInput("the certificate names neither ", host, " nor any DNS name");
  return name;
}

bool UseCertificate(const Certificate& certificate, SSL_CTX& context) {
  const std::vector<Owned<X509>> chain = ParseCertificates(certificate.certificate);
  const Owned<EVP_PKEY> key = ParseKey(certificate.private_key);
  bool used = !chain.empty() && SSL_CTX_use_certificate(&context, chain.front().get()) == 1 &&
              SSL_CTX_use_PrivateKey(&context, key.get()) == 1 &&
              SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION) == 1;
  for (size_t i = 1; i < chain.size(); ++i)
    used &= SSL_CTX_add1_chain_cert(&context, chain[i].get()) == 1;
  return used;
}

std::string CertificatesIn(absl::string_view pem) {
  const Owned<BIO> text(BIO_new(BIO_s_mem()), BIO_free_all);
  for (const Owned<X509>& certificate : ParseCertificates(pem))
    PEM_write_bio_X509(text.get(), certificate.get());
  return Contents(text.get());
}

std::string PrivateKeyIn(absl::string_view pem) {
  const Owned<BIO> text(BIO_new(BIO_s_mem()), BIO_free_all);
  if (const Owned<EVP_PKEY> key = ParseKey(pem))
    PEM_write_bio_PrivateKey(text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  return Contents(text.get());
}

}  // namespace accrete
