// A step whose bytes both caches have lost runs again, while others need its digest for their keys.

#include <map>

#include "cache/remote/server.h"
#include "exec/executor.h"
#include "fake_runner.h"

namespace kiln {
namespace {

using Objects = std::map<std::string, std::string>;

class MemoryConnection final : public RemoteStorage::Connection {
 public:
  explicit MemoryConnection(Objects& objects) : objects_(objects) {}

  std::vector<std::optional<std::string>> get(const Words& names, std::size_t /*max_size*/,
                                              const RemoteStorage::Progress& /*progress*/) override {
    std::vector<std::optional<std::string>> answers;
    for (const std::string& name : names)
      answers.push_back(objects_.count(name) != 0 ? std::optional(objects_[name]) : std::nullopt);
    return answers;
  }

  void put(const std::vector<RemoteStorage::Object>& objects,
           const RemoteStorage::Progress& /*progress*/) override {
    for (const RemoteStorage::Object& object : objects) {
      if (!contains(object.name, "/blobs/")) objects_[object.name] = object.bytes;
    }
  }

 private:
  Objects& objects_;
};

/// A server that keeps manifests and loses every blob.
class ForgetfulServer final : public RemoteStorage, public RemoteCodec {
 public:
  std::unique_ptr<Connection> open(const Address& /*address*/) const override {
    return std::make_unique<MemoryConnection>(objects_);
  }
  std::string hash(std::string_view bytes) const override { return Digest::of(bytes).hex() + Digest().hex(); }
  std::string compress(std::string_view bytes) const override { return std::string(bytes); }
  std::optional<std::string> decompress(std::string_view packed, std::size_t /*max_size*/) const override {
    return std::string(packed);
  }

 private:
  mutable Objects objects_;
};

class LostBlob : public WithFakeTool, private Executor::Listener {
 protected:
  /// Two steps with equal bytes, one reader of the first, and one of both.
  void build_fan(const std::string& twin_parameters, const std::string& reader_parameters) {
    RunContext context(services, {});
    Executor executor(context, *this, false);
    executor.start(scope, [&](Executor::Chain& chain) {
      const auto copy = [&](const std::string& name, std::vector<Path> inputs,
                            const std::string& parameters) {
        chain.add(Stage::compile, Task{name, std::move(inputs), parameters, work_file(name),
                                       [](const Words& texts) { return texts[0]; }});
      };
      copy("first", {{Root::project, "k.cpp"}}, "");
      copy("twin", {{Root::project, "k.cpp"}}, twin_parameters);
      copy("reader", {work_file("first")}, reader_parameters);
      copy("reader of both", {work_file("first"), work_file("twin")}, "");
    });
    executor.run();
  }

 private:
  void started(const Step& /*step*/) override {}
  void finished(const Step& /*step*/, std::size_t /*done*/, std::size_t /*known*/) override {}
  void failed(const Scope& /*scope*/, const Step* /*step*/, const Error& error) override {
    ADD_FAILURE() << error.what();
  }
};

TEST_F(LostBlob, ItsStepRunsAgainWithoutADeadlock) {
  const ForgetfulServer server;
  RemoteServer remote({{"memory", "", "", "", "", std::chrono::seconds(60)},
                       false,
                       [&]() -> const RemoteStorage& { return server; },
                       [&]() -> const RemoteCodec& { return server; },
                       [](const std::string& warning) { ADD_FAILURE() << warning; }});
  services.store = &store;
  build_fan("1", "1");
  Store other_machine({folder.path() + "/other"});
  services.store = &other_machine;
  services.remote = &remote;
  build_fan("2", "1");
  remove_tree(store.folder_of(Store::Area::blobs));
  remove_tree(scope.roots[Root::work]);
  services.store = &store;
  build_fan("2", "2");
  EXPECT_EQ(read_file(scope.roots.absolute(work_file("reader"))), "source");
}

}  // namespace
}  // namespace kiln
