#include "base/archive.h"

#include "tests/support/checks.h"

namespace accrete {
namespace {

constexpr ArchiveFormat kFormat{"TESTFILE", "test file", 3};

Blob Text(const std::string& text) { return Blob::Own(text); }

std::string Sample(const ArchiveFormat& format = kFormat) {
  return std::string(
      Must(ReadSource(StreamArchive(format, {Source::Of(Text("abc")), Source::Of(Text("")),
                                             Source::Of(Blob::Own(std::vector{1.5, 2.5}))})))
          .bytes());
}

TEST(Archive, GivesBackItsSections) {
  const std::vector<Blob> sections = Must(UnpackArchive(kFormat, Text(Sample())));
  ASSERT_EQ(sections.size(), 3);
  EXPECT_EQ(sections[0].bytes(), "abc");
  EXPECT_EQ(sections[1].bytes(), "");
  EXPECT_EQ(sections[2].As<double>()[1], 2.5);
}

TEST(Archive, CallsEveryChangedByteAndEveryCutDamage) {
  const std::string whole = Sample();
  for (size_t place = 0; place < whole.size(); ++place) {
    std::string changed = whole;
    changed[place] ^= 0x10;
    EXPECT_TRUE(Refused(UnpackArchive(kFormat, Text(changed)), "damaged")) << place;
    EXPECT_TRUE(Refused(UnpackArchive(kFormat, Text(whole.substr(0, place))), "damaged")) << place;
  }
}

TEST(Archive, RefusesALaterVersionByNumber) {
  EXPECT_TRUE(
      Refused(UnpackArchive(kFormat, Text(Sample({"TESTFILE", "", 4}))),
              "the test file is from a later format (version 4; this accrete reads up to 3)"));
}

TEST(Archive, RefusesAnEarlierVersionByNumber) {
  EXPECT_TRUE(
      Refused(UnpackArchive(kFormat, Text(Sample({"TESTFILE", "", 2}))), "is of version 2"));
}

TEST(Hash, IsSha256) {
  EXPECT_EQ(Hash("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace

}  // namespace accrete
