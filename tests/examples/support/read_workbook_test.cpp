/// @file
/// Workbooks: two that other libraries wrote, and small ones with the rarer forms of the standard.
#ifdef MFED_HAS_WORKBOOKS
#include <zip.h>

#include <fstream>
#include <iterator>
#include <map>

#include "examples/support/scratch_files.hpp"
#include "support/catch.hpp"
#include "support/read/table.hpp"

namespace test::read_workbook_test {

using support::read_table;
using support::Table;
using Names = std::vector<std::string>;

/// A workbook of one sheet, whose parts have unusual names and a namespace prefix.
std::string workbook(const ScratchFiles& files, const std::string& rows,
                     const std::string& strings = "", const std::string& prologue = "") {
  const std::map<std::string, std::string> parts{
      {"_rels/.rels", R"(<R><L Id="a" Type="t/officeDocument" Target="/b/book.xml"/></R>)"},
      {"b/_rels/book.xml.rels", R"(<R><L Id="a" Type="t/worksheet" Target="../s.xml"/>
                                   <L Id="b" Type="t/sharedStrings" Target="/b/Text.xml"/></R>)"},
      {"b/book.xml", R"(<x:w xmlns:x="m" xmlns:r="r"><x:sheet name="R&amp;D" r:id="a"/></x:w>)"},
      {"b/text.xml", "<sst>" + strings + "</sst>"},
      {"s.xml",
       prologue + R"(<worksheet xmlns="m"><sheetData>)" + rows + "</sheetData></worksheet>"}};
  const std::string path = (files.root() / "book.xlsx").string();
  zip_t* const archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, text] : parts) {
    zip_file_add(archive, name.c_str(), zip_source_buffer(archive, text.data(), text.size(), 0), 0);
  }
  REQUIRE(zip_close(archive) == 0);
  return path;
}

std::string words(const std::string& text) {
  return R"(<c t="inlineStr"><is><t>)" + text + "</t></is></c>";
}

TEST_CASE("workbooks from openpyxl and XlsxWriter read as their sheets look") {
  const std::string file = MFED_TEST_DIR "/examples/support/workbooks/" +
                           std::string(GENERATE("openpyxl.xlsx", "xlsxwriter.xlsx"));
  const Table table = read_table(file, {.columns = {"yield"}});
  CHECK(table.names() == Names{"", "Day", "Dose (µM)", "Solvent", "Yield", "Share", "Twice"});
  REQUIRE(table.rows() == 3);
  CHECK(table.text(0, 1) == "2024-03-01");
  CHECK(table.numbers(2) == std::vector{1.234, 100000.0, 2.5});
  CHECK(table.text(1, 2) == "100000");
  CHECK(table.text(0, 3) == "a \"dry\"; one");
  CHECK(table.text(1, 3) == "two lines");
  CHECK(table.number(0, 4) == 61.3);
  CHECK(table.is_missing(1, 4));
  CHECK(table.number(0, 5) == 0.615);
  CHECK_THROWS_WITH(table.number(0, 6), says(R"(sheet "Runs", line 5, column "Twice" (cell G5))") &&
                                            says("no stored result"));
  CHECK(read_table(file + "#other sheet").numbers(0) == std::vector{7.0});
  CHECK(read_table(file + "#Hidden").names() == Names{"secret"});
  CHECK_THROWS_WITH(read_table(file, {.columns = {"x"}}), says(".xlsx#Other sheet"));
  CHECK_THROWS_WITH(read_table(file + "#Rnus"), says("did you mean \"Runs\""));
}

TEST_CASE("a sheet may have rich text, stored results and cells without places") {
  const ScratchFiles files;
  const Table table =
      read_table(workbook(files, R"(<row><c t="s"><v>0</v></c>)" + words("y_x000D_z") + R"(</row>
         <row r="4"><c><f>1+1</f><v>2</v></c><c t="str"><f>A1</f><v>on</v></c></row>
         <row><c t="e"><v>#N/A</v></c><c t="b"><v>1</v></c><c r="E5"><v>9</v></c></row>
         <row><c t="str"><f>""</f><v></v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row>)",
                          "<si><r><t>do</t></r><r><t>se</t></r><rPh><t>guide</t></rPh></si>"),
                 {.columns = {"dose"}});
  CHECK(table.names() == Names{"dose", "y z", "", "", ""});
  REQUIRE(table.rows() == 3);
  CHECK(table.line(0) == 4);
  CHECK(table.number(0, 0) == 2);
  CHECK(table.text(0, 1) == "on");
  CHECK(table.text(1, 1) == "TRUE");
  CHECK(table.number(1, 4) == 9);
  CHECK((table.is_missing(1, 0) && table.is_missing(2, 0)));
  CHECK_THROWS_WITH(table.number(2, 1), says("sheet \"R&D\"") && says("cell B6"));
}

TEST_CASE("stored numbers do not decide what a typed comma means") {
  const ScratchFiles files;
  const Table table =
      read_table(workbook(files, "<row>" + words("x") + "</row><row><c><v>2.5</v></c></row><row>" +
                                     words("1,234") + "</row>"));
  CHECK_THROWS_WITH(table.number(1, 0), says("could be 1234 or 1.234"));
}

TEST_CASE("a damaged or oversized workbook is refused") {
  ScratchFiles files;
  const auto refusal = [&](const std::string& rows, const std::string& cause) {
    CHECK_THROWS_WITH(read_table(workbook(files, rows)), says(cause));
  };
  refusal("", "is empty");
  refusal("<row>", "damaged");
  refusal(R"(<row r="2"/><row r="1"/>)", "row 1 follows row 2");
  refusal(R"(<row r="9999999999"/>)", "damaged");
  refusal(R"(<row><c r="ZZZZZZ1"><v>1</v></c></row>)", "out of place");
  refusal(R"(<row><c t="s"><v>5</v></c></row>)", "cell A1 is missing");
  std::string distant;
  for (int row = 0; row < 5000; ++row) {
    distant += R"(<row><c r="XFD1"><v>1</v></c></row>)";
  }
  refusal(distant, "too large");
  CHECK_THROWS_WITH(read_table(workbook(files, "", "", "<!DOCTYPE a [<!ENTITY b 'c'>]>")),
                    says("damaged"));
  std::ifstream whole(workbook(files, ""), std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(whole), {});
  CHECK_THROWS_WITH(read_table(files.write("cut.xlsx", bytes.substr(0, 300))), says("truncated"));
  CHECK_THROWS_WITH(read_table(files.write("a.csv", "x\n1\n").string() + "#One"),
                    says("not an .xlsx workbook"));
}

}  // namespace test::read_workbook_test
#endif
