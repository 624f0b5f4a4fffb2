// Usage: node sql.cjs PACKAGE ROWS
require(process.argv[2])().then((SQL) => {
  const first = new SQL.Database();
  first.run("create table t (id integer primary key, name text, data blob)");
  const insert = first.prepare("insert into t values (?, ?, ?)");
  for (let id = 1; id <= process.argv[3]; id++) insert.run([id, `name ${id}`, new Uint8Array(200).fill(id)]);
  const second = new SQL.Database(first.export());
  console.error(JSON.stringify(second.exec("select count(*), sum(id), max(length(data)) from t")[0].values));
});
