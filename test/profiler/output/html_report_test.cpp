// The report page: its text, and what a browser makes of it.

#include "formats/html_report.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <stdexcept>

#include "host/temporary_folder.hpp"

namespace tilewright::profiler {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kMarkup = "</script><!--<b>\"it's\"  \\ &amp; größe 行列";

class ProfilerHtmlReport : public testing::Test {
 protected:
  void SetUp() override {
    try {
      require_html_report();
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), HasSubstr("libjs-chart.js"));
      GTEST_SKIP() << error.what();
    }
  }

  Table table_{
      {"Problem", "Provider", "Operation", "Disposition", "Label", "m", "n", "k", "A", "Bytes",
       "Flops", "Runtime", "GFLOPs"},
      {{"1", "ours", "slow", "passed", kMarkup, "8", "8", "8", "f16:row", "10", "20", "1", "900"},
       {"1", "ours", "fast", "passed", "", "8", "8", "8", "f16:row", "10", "20", "1", "10000"},
       {"2", "ours", "unfit", "not_run", "", "9", "9", "9", "f16:row", "10", "50", "", ""},
       {"1", "ours", "faulty", "incorrect", "", "8", "8", "8", "f16:row", "10", "20", "1",
        "20000"}}};
  PageFacts facts_{"a GPU", kMarkup, 1000, {{"f16", 50000}}};
};

class ProfilerHtmlReportInBrowser : public ProfilerHtmlReport {
 protected:
  void SetUp() override {
    ProfilerHtmlReport::SetUp();
    // NOLINTNEXTLINE(bugprone-command-processor)
    if (std::system("command -v chromium >/dev/null") != 0) GTEST_SKIP() << "there is no chromium";
  }

  // What `script` says once the page has loaded, a line each, and any error of the page's.
  [[nodiscard]] std::string said_by(const std::string& script) const {
    const test::TemporaryFolder folder;
    folder.write("page.html", html_report(table_, facts_) + R"(<script>
      const said = [];
      const say = (value) => said.push(value);
      const all = (selector) => [...document.querySelectorAll(selector)];
      const heading = (title) => all("th button").find((button) => button.textContent === title);
      const column = (title) => all("tbody tr").map(
          (row) => row.cells[heading(title).parentNode.cellIndex].textContent);
      const plotted = (id) => Chart.getChart(id).data.datasets.map(
          ({label, data}) => label + data.map(({x, y}) => ` (${x} ${y})`).join(""));
      addEventListener("error", (error) => say(error.message));
      addEventListener("securitypolicyviolation", (event) => say(event.blockedURI));
      addEventListener("load", () => {)" +
                                  script + R"(});
      addEventListener("load", () => {
        const verbatim = document.createElement("xmp");
        verbatim.textContent = said.join("\n");
        document.documentElement.replaceChildren(verbatim);
      });</script>)");
    // Chromium's sandbox refuses to run as root, and the page is our own.
    const std::string command = "cd '" + folder.path() +
                                "' && timeout 120 chromium --headless --no-sandbox "
                                "--disable-background-networking --user-data-dir=profile "
                                "--dump-dom page.html >dom 2>log";
    // NOLINTNEXTLINE(bugprone-command-processor)
    EXPECT_EQ(std::system(command.c_str()), 0) << folder.read("log");
    const std::string dom = folder.read("dom");
    const size_t start = dom.find("<xmp>") + 5;
    return dom.substr(start, dom.find("</xmp>") - start);
  }
};

TEST_F(ProfilerHtmlReport, HoldsItsLibraryAndTheNotice) {
  const std::string page = html_report(table_, facts_);
  EXPECT_THAT(page, testing::StartsWith("<!DOCTYPE html>"));
  EXPECT_THAT(page, HasSubstr("Released under the MIT License"));
  EXPECT_THAT(page, Not(testing::ContainsRegex("<(script|link|img)[^>]* (src|href)=")));
}

TEST_F(ProfilerHtmlReport, TextNeverBecomesMarkup) {
  table_.columns[0] = facts_.gpu = kMarkup;
  facts_.peak_gflops[kMarkup] = 1;
  const std::string page = html_report(table_, facts_);
  const std::string data = page.substr(page.find("<script id=\"data\"") + 1);
  EXPECT_EQ(data.substr(data.find('<')), "</script>\n");
}

TEST_F(ProfilerHtmlReport, BytesThatAreNotUtf8AreReplaced) {
  facts_.gpu = "caf\xe9!";
  EXPECT_THAT(html_report(table_, facts_), HasSubstr("caf\uFFFD!"));
}

TEST_F(ProfilerHtmlReportInBrowser, ShowsTextAsTyped) {
  EXPECT_EQ(said_by(R"(say(column("Label")[0]); say(byId("command").innerText);
                       say(byId("summary").innerText);)"),
            std::string(kMarkup) + "\n" + kMarkup +
                "\n4 rows for 2 problems: 2 passed, 1 not run, 1 incorrect");
}

TEST_F(ProfilerHtmlReportInBrowser, SortsAndFilters) {
  EXPECT_EQ(said_by(R"(for (const title of ["GFLOPs", "GFLOPs", "Operation"]) {
                         heading(title).click();
                         say(column("Operation"));
                       }
                       byId("filter").value = "PASSED f16";
                       byId("filter").oninput();
                       say(column("Operation"));
                       byId("filter").value = "";
                       byId("fastest").click();
                       say(column("Operation"));)"),
            "slow,fast,faulty,unfit\nfaulty,fast,slow,unfit\nfast,faulty,slow,unfit\n"
            "fast,slow\nfast");
}

TEST_F(ProfilerHtmlReportInBrowser, PlotsWhatRanUnderItsRoof) {
  EXPECT_EQ(said_by(R"(say(plotted("roofline")); say(plotted("sizes"));)"),
            "ours f16 (2 0.9) (2 10),wrong result (2 20),f16: 50 TFLOP/s (1 1) (50 50) (100 50)\n"
            "ours f16 (20 0.9) (20 10),wrong result (20 20)");
}

TEST_F(ProfilerHtmlReportInBrowser, StartsWithTheColumnsThatTellRowsApart) {
  table_ = {{"tag", "Problem", "Label", "m", "beta", "batch_count"},
            {{"x", "1", "", "8", "0", "1"}, {"x", "2", "", "8", "0", "4"}}};
  EXPECT_EQ(said_by(R"(say(all("th").map((cell) => cell.textContent));
                       byId("all-columns").click();
                       say(all("th").map((cell) => cell.textContent));)"),
            "tag,Problem,m,batch_count\ntag,Problem,Label,m,beta,batch_count");
}

TEST_F(ProfilerHtmlReportInBrowser, TellsTheClustersOfOneKernelApart) {
  table_ = {{"Problem", "cluster_m", "cluster_n"}, {{"1", "1", "1"}, {"1", "2", "1"}}};
  EXPECT_EQ(said_by(R"(say(all("th").map((cell) => cell.textContent));)"), "Problem,cluster_m");
}

TEST_F(ProfilerHtmlReportInBrowser, ShowsTheEpilogueArgumentsThatSomeRowHas) {
  table_ = {{"Problem", "bias", "gate", "groups", "Overhead"},
            {{"1", "row", "", "", "3.20"}, {"2", "row", "", "8", ""}}};
  EXPECT_EQ(said_by(R"(say(all("th").map((cell) => cell.textContent));)"),
            "Problem,bias,groups,Overhead (%)");
}

TEST_F(ProfilerHtmlReportInBrowser, GivesEachWayToMultiplyItsOwnSeries) {
  table_ = {{"Provider", "A", "B", "accum", "arithmetic", "Bytes", "Flops", "GFLOPs", "Error"},
            {{"ours", "f32:row", "f32:row", "f32", "", "1", "1", "1000", "1e-07"},
             {"ours", "f32:row", "f32:row", "f32", "tf32x3", "1", "1", "2000", ""},
             {"ours", "f16:row", "f16:row", "f16", "", "1", "1", "3000", ""},
             {"ours", "s8:row", "u8:row", "s32", "", "1", "1", "4000", ""}}};
  EXPECT_EQ(said_by(R"(say(plotted("sizes")); say(all("th").map((cell) => cell.textContent));)"),
            "ours f32 (1 1),ours f32 tf32x3 (1 2),ours f16 with f16 sums (1 3),ours s8xu8 (1 4)\n"
            "A,Provider,GFLOPs,Error,B,accum,arithmetic");
}

TEST_F(ProfilerHtmlReportInBrowser, GivesBandwidthInTheUnitsOfThePeak) {
  table_ = {{"Problem", "GB/s"}, {{"1", "931.323"}, {"2", ""}}};
  EXPECT_EQ(said_by(R"(say(byId("gpu").innerText); say(column("GB/s").join("|"));)"),
            "a GPU, 1,000 GB/s at most\n1,000|");
}

TEST_F(ProfilerHtmlReportInBrowser, GivesTheRatioByClassAndByType) {
  table_ = {{"Problem", "Label", "m", "n", "k", "A", "Bytes", "Flops", "GFLOPs", "Ratio"},
            {{"1", "thin", "9", "2", "9", "f32:row", "1", "1", "8", "8"},
             {"1", "thin", "9", "2", "9", "f32:row", "1", "1", "3", "3"},
             {"2", "thin", "9", "4", "9", "f64:row", "1", "1", "1", "0.5"},
             {"3", "tall", "9", "3", "3", "f64:row", "1", "1", "1", "2"}}};
  EXPECT_EQ(said_by(R"(say(column("Ratio"));
                       for (const row of all("#ratios tr").slice(1)) {
                         say([...row.cells].map((cell) => cell.textContent));
                       })"),
            "8,3,0.5,2\n"
            "All,3,2.000,33.3%,0.500,thin 9 x 4 x 9 f64\n"
            "Class thin,2,2.000,50.0%,0.500,thin 9 x 4 x 9 f64\n"
            "Class tall,1,2.000,0.0%,2.000,tall 9 x 3 x 3 f64\n"
            "Type f32,1,8.000,0.0%,8.000,thin 9 x 2 x 9 f32\n"
            "Type f64,2,1.000,50.0%,0.500,thin 9 x 4 x 9 f64");
}

TEST_F(ProfilerHtmlReportInBrowser, PagesThroughManyRows) {
  table_.rows.resize(201, table_.rows[1]);
  EXPECT_EQ(said_by(R"(byId("next").click();
                       say([byId("range").innerText, column("m"), byId("next").disabled]);)"),
            "201 to 201 of 201,8,true");
}

TEST_F(ProfilerHtmlReportInBrowser, SaysThatNothingRan) {
  table_.rows.clear();
  facts_ = {};
  EXPECT_EQ(said_by(R"(say(byId("range").innerText);)"), "No rows");
}

}  // namespace
}  // namespace tilewright::profiler
