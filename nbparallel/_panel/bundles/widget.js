var In=Object.create;var Ue=Object.defineProperty;var zn=Object.getOwnPropertyDescriptor;var Hn=Object.getOwnPropertyNames;var Bn=Object.getPrototypeOf,Gn=Object.prototype.hasOwnProperty;var Wn=(n,e)=>()=>{try{return e||n((e={exports:{}}).exports,e),e.exports}catch(t){throw e=0,t}};var qn=(n,e,t,i)=>{if(e&&typeof e=="object"||typeof e=="function")for(let r of Hn(e))!Gn.call(n,r)&&r!==t&&Ue(n,r,{get:()=>e[r],enumerable:!(i=zn(e,r))||i.enumerable});return n};var Vn=(n,e,t)=>(t=n!=null?In(Bn(n)):{},qn(e||!n||!n.__esModule?Ue(t,"default",{value:n,enumerable:!0}):t,n));var nn=Wn((At,en)=>{"use strict";var D=[[{color:"0, 0, 0",class:"ansi-black"},{color:"187, 0, 0",class:"ansi-red"},{color:"0, 187, 0",class:"ansi-green"},{color:"187, 187, 0",class:"ansi-yellow"},{color:"0, 0, 187",class:"ansi-blue"},{color:"187, 0, 187",class:"ansi-magenta"},{color:"0, 187, 187",class:"ansi-cyan"},{color:"255,255,255",class:"ansi-white"}],[{color:"85, 85, 85",class:"ansi-bright-black"},{color:"255, 85, 85",class:"ansi-bright-red"},{color:"0, 255, 0",class:"ansi-bright-green"},{color:"255, 255, 85",class:"ansi-bright-yellow"},{color:"85, 85, 255",class:"ansi-bright-blue"},{color:"255, 85, 255",class:"ansi-bright-magenta"},{color:"85, 255, 255",class:"ansi-bright-cyan"},{color:"255, 255, 255",class:"ansi-bright-white"}]],nt=/(https?:\/\/(?:[A-Za-z0-9#;/?:@=+$',_.!~*()[\]-]|&amp;|%[A-Fa-f0-9]{2})+)/gm,$e=class n{static escapeForHtml(e){return new n().escapeForHtml(e)}static linkify(e){return new n().linkify(e)}static ansiToHtml(e,t){return new n().ansiToHtml(e,t)}static ansiToJson(e,t){return new n().ansiToJson(e,t)}static ansiToText(e,t){return new n().ansiToText(e,t)}constructor(){this.fg=this.bg=this.fg_truecolor=this.bg_truecolor=this.link=null,this.bright=0,this.decorations=[]}setupPalette(){this.PALETTE_COLORS=[];for(let a=0;a<2;++a)for(let u=0;u<8;++u)this.PALETTE_COLORS.push(D[a][u].color);let e=[0,95,135,175,215,255],t=(a,u,f)=>e[a]+", "+e[u]+", "+e[f],i,r,o;for(let a=0;a<6;++a)for(let u=0;u<6;++u)for(let f=0;f<6;++f)this.PALETTE_COLORS.push(t(a,u,f));let s=8;for(let a=0;a<24;++a,s+=10)this.PALETTE_COLORS.push(s+", "+s+", "+s)}escapeForHtml(e){return e.replace(/[&<>\"]/gm,t=>t=="&"?"&amp;":t=='"'?"&quot;":t=="<"?"&lt;":t==">"?"&gt;":"")}linkify(e){return e.replace(nt,t=>`<a href="${t}">${t}</a>`)}ansiToHtml(e,t){return this.process(e,t,!0)}ansiToJson(e,t){return t=t||{},t.json=!0,t.clearLine=!1,this.process(e,t,!0)}ansiToText(e,t){return this.process(e,{hyperlinks:!!(t&&t.hyperlinks)},!1)}process(e,t,i){let r=this;t==null&&(t={});let o=e.split(t.hyperlinks?/\033\[|(?=\033\]8;)/:/\033\[/),s=o.shift();t.hyperlinks&&/^\033\]8;/.test(s)&&(o.unshift(s),s=""),t.clearLine=/\r/.test(e);let a=o.map(u=>this.processChunk(u,t,i));if(t&&t.json){let u=r.processChunkJson("",t);return u.content=s,u.clearLine=t.clearLine,a.unshift(u),t.remove_empty&&(a=a.filter(f=>!f.isEmpty())),a}else a.unshift(s);return a.join("")}processChunkJson(e,t,i){t=typeof t>"u"?{}:t;let r=t.use_classes=typeof t.use_classes<"u"&&t.use_classes,o=t.key=r?"class":"color",s={content:e,fg:null,bg:null,fg_truecolor:null,bg_truecolor:null,isInverted:!1,clearLine:t.clearLine,decoration:null,decorations:[],was_processed:!1,isEmpty:()=>!s.content};t.hyperlinks&&(s.link=null);let a=e.match(/^([!\x3c-\x3f]*)([\d;]*)([\x20-\x2c]*[\x40-\x7e])([\s\S]*)/m),u=t.hyperlinks&&e.match(/^\x1B\]8;[^;\x07\x1B]*;([^\x07\x1B]*)(?:\x07|\x1B\\)([\s\S]*)/);if(u&&(a=[e,"","","m",u[2]]),!a)return s;let f=s.content=a[4],d=u?[]:a[2].split(";");if(a[1]!==""||a[3]!=="m"||!i)return s;let c=this;for(u&&(c.link=u[1]||null);d.length>0;){let _=d.shift(),p=parseInt(_);if(isNaN(p)||p===0)c.fg=c.bg=null,c.decorations=[];else if(p===1)c.addDecoration("bold");else if(p===2)c.addDecoration("dim");else if(p===3)c.addDecoration("italic");else if(p===4)c.addDecoration("underline");else if(p===5)c.addDecoration("blink");else if(p===7)c.addDecoration("reverse");else if(p===8)c.addDecoration("hidden");else if(p===9)c.addDecoration("strikethrough");else if(p===21)c.removeDecoration("bold");else if(p===22)c.removeDecoration("bold"),c.removeDecoration("dim");else if(p===23)c.removeDecoration("italic");else if(p===24)c.removeDecoration("underline");else if(p===25)c.removeDecoration("blink");else if(p===27)c.removeDecoration("reverse");else if(p===28)c.removeDecoration("hidden");else if(p===29)c.removeDecoration("strikethrough");else if(p===39)c.fg=null;else if(p===49)c.bg=null;else if(p>=30&&p<38)c.fg=D[0][p%10][o];else if(p>=90&&p<98)c.fg=D[1][p%10][o];else if(p>=40&&p<48)c.bg=D[0][p%10][o];else if(p>=100&&p<108)c.bg=D[1][p%10][o];else if(p===38||p===48){let m=p===38;if(d.length>=1){let g=d.shift();if(g==="5"&&d.length>=1){let b=parseInt(d.shift());if(b>=0&&b<=255)if(!r)this.PALETTE_COLORS||c.setupPalette(),m?c.fg=this.PALETTE_COLORS[b]:c.bg=this.PALETTE_COLORS[b];else{let v=b>=16?"ansi-palette-"+b:D[b>7?1:0][b%8].class;m?c.fg=v:c.bg=v}}else if(g==="2"&&d.length>=3){let b=parseInt(d.shift()),v=parseInt(d.shift()),h=parseInt(d.shift());if(b>=0&&b<=255&&v>=0&&v<=255&&h>=0&&h<=255){let x=b+", "+v+", "+h;r?m?(c.fg="ansi-truecolor",c.fg_truecolor=x):(c.bg="ansi-truecolor",c.bg_truecolor=x):m?c.fg=x:c.bg=x}}}}}if(c.fg!=="ansi-truecolor"&&(c.fg_truecolor=null),c.bg!=="ansi-truecolor"&&(c.bg_truecolor=null),c.fg===null&&c.bg===null&&c.decorations.length===0&&c.link===null)return s;{let _=[],p=[],m={};return s.fg=c.fg,s.bg=c.bg,s.fg_truecolor=c.fg_truecolor,s.bg_truecolor=c.bg_truecolor,s.decorations=c.decorations,s.decoration=c.decorations.slice(-1).pop()||null,t.hyperlinks&&(s.link=c.link),s.was_processed=!0,s}}processChunk(e,t,i){t=t||{};let r=this.processChunkJson(e,t,i),o=t.use_classes;if(r.decorations=r.decorations.filter(_=>{if(_==="reverse"){r.fg||(r.fg=D[0][7][o?"class":"color"]),r.bg||(r.bg=D[0][0][o?"class":"color"]);let p=r.fg;r.fg=r.bg,r.bg=p;let m=r.fg_truecolor;return r.fg_truecolor=r.bg_truecolor,r.bg_truecolor=m,r.isInverted=!0,!1}return!0}),t.json)return r;if(r.isEmpty())return"";if(!r.was_processed)return r.content;let s=[],a=[],u=[],f={},d=_=>{let p=[],m;for(m in _)_.hasOwnProperty(m)&&p.push("data-"+m+'="'+this.escapeForHtml(_[m])+'"');return p.length>0?" "+p.join(" "):""};r.isInverted&&(f["ansi-is-inverted"]="true"),r.fg&&(o?(s.push(r.fg+"-fg"),r.fg_truecolor!==null&&(f["ansi-truecolor-fg"]=r.fg_truecolor,r.fg_truecolor=null)):s.push("color:rgb("+r.fg+")")),r.bg&&(o?(s.push(r.bg+"-bg"),r.bg_truecolor!==null&&(f["ansi-truecolor-bg"]=r.bg_truecolor,r.bg_truecolor=null)):s.push("background-color:rgb("+r.bg+")")),r.decorations.forEach(_=>{if(o){a.push("ansi-"+_);return}_==="bold"?a.push("font-weight:bold"):_==="dim"?a.push("opacity:0.5"):_==="italic"?a.push("font-style:italic"):_==="hidden"?a.push("visibility:hidden"):_==="strikethrough"?u.push("line-through"):u.push(_)}),u.length&&a.push("text-decoration:"+u.join(" "));let c=r.content;return(!r.link||s.length||a.length||Object.keys(f).length)&&(o?c='<span class="'+s.concat(a).join(" ")+'"'+d(f)+">"+c+"</span>":c='<span style="'+s.concat(a).join(";")+'"'+d(f)+">"+c+"</span>"),r.link&&/^(https?|ftp|mailto|file):/i.test(r.link)&&(c='<a href="'+r.link.replace(/"/g,"&quot;")+'">'+c+"</a>"),c}addDecoration(e){this.decorations.indexOf(e)<0&&this.decorations.push(e)}removeDecoration(e){let t=this.decorations.indexOf(e);for(;t>=0;)this.decorations.splice(t,1),t=this.decorations.indexOf(e)}};en.exports=$e});var J=["tasks","engines","hardware","store","logs"],te=["finished","failed","cancelled","running","waiting"],Ie="nbparallel:reveal";var y,He,Jn,M,ye,le,Be,oe,Ge,ke,xe,We,K=Symbol.for("pv"),pe={},ce=[],Kn=/^m(i|n|o|s|text|space)$/,qe=Array.isArray,Ve=ce.slice,G=Object.assign;function B(n){n&&n.parentNode&&n.remove()}function ie(n,e,t,i,r){var o={type:n,props:e,key:t,ref:i,__k:null,__:null,__b:0,__e:null,__c:null,constructor:K,__v:r||++He,__i:-1,__u:0};return!r&&y.vnode&&y.vnode(o),o}function k(n){return n.children}function se(n,e){this.props=n,this.context=e,this.__g=0}function W(n,e){if(e!=null){for(var t;e<n.__k.length;e++)if((t=n.__k[e])&&t.__e)return t.__e;if(typeof n.type!="function"||n.props.__P)return null}return n.__&&W(n.__,n.__i+1)}function we(n){(8&n.__g||(n.__g|=8,M.push(n),le++))&&ye==y.debounceRendering||((ye=y.debounceRendering)||queueMicrotask)(Je)}function Je(){try{for(var n,e,t,i,r,o,s,a=1;M.length;)if(y.__k&&y.__k(),M.length>a&&M.sort(Be),n=M.shift(),a=M.length,n&&8&n.__g&&(r=n.__P)&&(i=(e=n.__v).__e,o=[],s=[],(t=G({constructor:K},e)).__v=e.__v+1,y.vnode&&y.vnode(t),Se(r,t,e,n.__n,r.namespaceURI,32&e.__u?[i]:null,o,i||W(e),32&e.__u,s),t.__v=e.__v,t.__.__k[t.__i]=t,Xe(o,t,s),e.__=e.__e=null,t.__e!=i))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(u){return u&&(t.__e=u.__e)})}finally{(le=M.length)&&(ye||queueMicrotask)(Je)}}function Ke(n,e,t,i,r,o,s,a,u,f,d){var c,_,p,m,g,b,v,h=i.__k||ce;for(qe(e)||(e=[e]),u=Qn(t,e,h,u,b=e.length),c=0;c<b;c++)(p=t.__k[c])!=null&&(_=~p.__i&&h[p.__i]||pe,p.__i=c,v=Se(n,p,_,r,o,s,a,u,f,d),m=p.__e,(_.ref!=p.ref||8&_.__u)&&(_.ref&&Ce(_.ref,null,p,_),p.ref&&d.push(p.ref,p.__c||m,p)),g=g||m,!(4&p.__u)||p.__v&&u&&u==_.__e&&typeof p.type=="function"?typeof p.type=="function"&&v!==void 0?u=v:m&&(u=m.nextSibling):u=Qe(p,u,n,!_.__v),_.__&&(_.__=_.__e=null),p.__u&=-21);return t.__e=g,u}function Qn(n,e,t,i,r){var o,s,a,u,f,d,c,_,p,m=t.length,g=m,b=0,v=0,h=n.__k=Array(r);for(o=0;o<r;o++)(s=e[o])!=null&&typeof s!="boolean"&&typeof s!="function"?(typeof s!="object"||s.constructor===String?s=h[o]=ie(null,s):qe(s)?s=h[o]=ie(k,{children:s}):s.constructor===K&&s.__b?s=h[o]=ie(s.type,s.props,s.key,s.ref,s.__v):h[o]=s,u=o+b,s.__=n,s.__b=n.__b+1,a=null,~(f=s.__i=Zn(s,t,u,g))&&(g--,(a=t[f])&&(a.__u|=2)),a&&a.__v?(s.__u|=16,f==u-1?b--:f==u+1?b++:f!=u&&(f>u?b--:b++,v=1)):(~f||(r>m?b--:r<m&&b++),typeof s.type!="function"&&(s.__u|=4))):h[o]=null;if(v){for(d=[],c=[],o=0;o<r;o++)if((s=h[o])&&16&s.__u){for(b=0,_=d.length;b<_;)d[p=b+_>>1]<s.__i?b=p+1:_=p;d[b]=s.__i,c[o]=b+1}for(b=d.length;o--;)c[o]&&(c[o]==b?b--:h[o].__u|=4)}if(g)for(o=0;o<m;o++)!(a=t[o])||2&a.__u||(a.__e==i&&(i=W(a)),Te(a,a));return i}function Qe(n,e,t,i){var r,o,s,a,u;if(typeof n.type=="function"){if(n.props.__P)return e;if(r=n.__k)for(o=0;o<r.length;o++)(s=r[o])&&(s.__=n,e=Qe(s,e,t,!1));return e}for(e&&!e.parentNode&&(e=W(n))&&!e.parentNode&&(e=null),a=n.__e,u=e;u&&u.nodeType==8;)u=u.nextSibling;for(a!=u&&(!i&&t.moveBefore&&a.parentNode?t.moveBefore(a,e):t.insertBefore(a,e||null)),e=a;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function Zn(n,e,t,i){var r,o=n.key,s=n.type,a=e[t],u=a&&!(2&a.__u);if(a===null&&o==null||u&&o==a.key&&s==a.type)return t;if(i>(u?1:0)){for(r=t-1;r>=0;r--)if((a=e[r])&&!(2&a.__u)&&o==a.key&&s==a.type)return r;for(r=t+1;r<e.length;r++)if((a=e[r])&&!(2&a.__u)&&o==a.key&&s==a.type)return r}return-1}function ze(n,e,t){t==null&&(t=""),e[0]=="-"?n.setProperty(e,t):n[e]=t}function re(n,e,t,i,r){var o,s;if(e=="style")if(typeof t=="string")n.style.cssText=t;else{if(typeof i=="string"&&(n.style.cssText=i=""),i)for(e in i)t&&e in t||ze(n.style,e);if(t)for(e in t)i&&t[e]===i[e]||ze(n.style,e,t[e])}else if(e[0]=="o"&&e[1]=="n")typeof t!="function"&&(t=null),(n.__e||(n.__e={}))[e]=t,t&&typeof i=="function"||(s=xe[e]||(xe[e]=Xn(e)),(n.__a||(n.__a={}))[e]=ke,o=e!=(e=e.replace(Ge,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),t?n.addEventListener(e,s,o):n.removeEventListener(e,s,o));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in n)try{return void(n[e]=t??"")}catch{}if(typeof t=="function")return;t==null||t===!1&&e[4]!="-"?n.removeAttribute(e):n.setAttribute(e,e=="popover"&&t==1?"":t)}}function Xn(n){return function(e){var t=this.__e;if(t){if(t=t[n],e[oe]==null)e[oe]=ke++;else if(e[oe]<this.__a[n])return;return t(y.event?y.event(e):e)}}}function Se(n,e,t,i,r,o,s,a,u,f){var d,c,_,p,m,g,b,v,h,x,w,ve,Me,De,z,Fe,A,H,N=e.type;if(e.constructor!==K)return null;128&t.__u&&(u=32&t.__u,d=t.__c.__z)&&(e.__u|=u,c=o=[],d.nodeType==8?a=ae(d,o):o.push(d),a=o[0]||a),(d=y.__b)&&d(e);e:if(typeof N=="function"){_=s.length;try{if(v=e.props,h=(d=N.prototype)&&d.render,x=(d=N.contextType)&&i[d.__c],w=d?x?x.props.value:d.__:i,(p=t.__c)?(e.__c=p,2&p.__g&&(p.__g|=1)):(h?e.__c=p=new N(v,w):(e.__c=p=new se(v,w),p.constructor=N,p.render=et),x&&x.sub(p),p.state||(p.state={}),p.__n=i,p.__g|=8,p.__h=[],p.__k=[]),h&&(p.__s||(p.__s=p.state),N.getDerivedStateFromProps&&(p.__s==p.state&&(p.__s=G({},p.__s)),G(p.__s,N.getDerivedStateFromProps(v,p.__s)))),m=p.props,g=p.state,p.__v=e,t.__c){if(v!==m&&h&&!N.getDerivedStateFromProps&&p.componentWillReceiveProps&&p.componentWillReceiveProps(v,w),e.__v==t.__v&&!(8&p.__g)||!(4&p.__g)&&p.shouldComponentUpdate&&p.shouldComponentUpdate(v,p.__s,w)===!1){e.__v!=t.__v&&(p.props=v,p.state=p.__s,p.__g&=-9),e.__e=t.__e,e.__k=t.__k,e.__k.some(function($){$&&($.__=e)}),ce.push.apply(p.__h,p.__k),p.__k=[],p.__h.length&&s.push(p),a=W(t);break e}p.componentWillUpdate&&p.componentWillUpdate(v,p.__s,w),h&&p.componentDidUpdate&&p.__h.push(function(){p.componentDidUpdate(m,g,b)})}else h&&!N.getDerivedStateFromProps&&p.componentWillMount&&p.componentWillMount(),h&&p.componentDidMount&&p.__h.push(p.componentDidMount);p.context=w,p.props=v,p.__P=n,p.__g&=-5,ve=y.__r,Me=h?1:25;do p.__g&=-9,ve&&ve(e),d=p.render(p.props,p.state=p.__s,p.context);while(8&p.__g&&--Me);h&&(ce.push.apply(p.__h,p.__k),p.__k=[]),p.state=p.__s,p.getChildContext&&(i=G({},i,p.getChildContext())),h&&t.__c&&p.getSnapshotBeforeUpdate&&(b=p.getSnapshotBeforeUpdate(m,g)),De=d&&d.type===k&&d.key==null?d.props.children:d,v.__P&&(d=a,r=(n=v.__P).namespaceURI,u=o=null,t.props&&t.props.__P!=n&&(t.__k.some(function($){$&&Te($,$)}),t.__k=null),a=t.__k&&W(t,0)),a=Ke(n,De,e,t,i,r,o,s,a,u,f),v.__P&&(e.__e=null,a=d),e.__u&=-161,c&&c.some(B),p.__h.length&&s.push(p),1&p.__g&&(p.__g&=-4)}catch($){if(s.length=_,e.__v=null,u||o)if($&&$.then){if(e.__u|=128|u,o){for(~(A=o.indexOf(a||void 0))||(A=o.length);(H=o[A-1])&&H.nodeType==8;)A--;for(;A<o.length;A++)if(H=o[A])if(o[A]=null,z){if(H==Fe)break}else{if(H.nodeType!=8)break;H.data.startsWith("$s")&&(Fe=ae(z=H))}}if(!z){for(;a&&a.nodeType==8&&a.nextSibling;)a=a.nextSibling;z=a}(d=ae(z=e.__c.__z||(e.__c.__z=z)))?(e.__e=z,a=d):e.__e=a,a=a&&a.nextSibling}else o&&o.some(B);else e.__e=t.__e;e.__k||(e.__k=t.__k||[]),e.__k.some(function(Re){Re&&(Re.__=e)}),$&&$.then||Ze(e),(d=t.__c)&&d.__v!=e&&((e.__c=d).__v=e),y.__e($,e,t)}}else a=e.__e=Yn(t.__e,e,t,i,r,o,s,u,f,n);return(d=y.diffed)&&d(e),a}function ae(n,e){if(n&&n.nodeType==8&&n.data.startsWith("$s"))for(var t=1;n=n.nextSibling;){if(n.nodeType==8){if(n.data.startsWith("$s"))t++;else if(n.data.startsWith("/$s")&&!--t)return n}e&&e.push(n)}}function Ze(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(Ze))}function Xe(n,e,t){for(var i=0;i<t.length;)Ce(t[i++],t[i++],t[i++]);y.__c&&y.__c(e,n),n.some(function(r){try{n=r.__h,r.__h=[],n.some(function(o){o.call(r)})}catch(o){y.__e(o,r.__v)}})}function Yn(n,e,t,i,r,o,s,a,u,f){var d,c,_,p,m,g,b,v,h=t.props||pe,x=e.props,w=e.type;if(w=="svg"?r="http://www.w3.org/2000/svg":w=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),o){for(d=0;d<o.length;d++)if((m=o[d])&&(w?m.localName==w:m.nodeType==3)){n=m,o[d]=null;break}}if(!n){if(v=f.ownerDocument||document,!w)return v.createTextNode(x);n=v.createElementNS(r,w,x.is?x:f),a&&(y.__m&&y.__m(e,o),a=!1),o=null}if(w){if(f=w=="template"&&n.content||n,o=w=="textarea"&&x.defaultValue!=null?null:o&&Ve.call(f.childNodes),!a&&o)for(h={},d=0;d<n.attributes.length;d++)h[(m=n.attributes[d]).name]=m.value;for(d in h)m=h[d],d=="dangerouslySetInnerHTML"?_=m:d=="children"||d in x||d=="value"&&"defaultValue"in x||d=="checked"&&"defaultChecked"in x||re(n,d,null,m,r);for(d in x)m=x[d],d=="children"?p=m:d=="dangerouslySetInnerHTML"?c=m:d=="value"?g=m:d=="checked"?b=m:a&&typeof m!="function"||h[d]===m||re(n,d,m,h[d],r);c?(a||_&&(c.__html==_.__html||c.__html==n.innerHTML)||(n.innerHTML=c.__html),e.__k=[]):(_&&(n.textContent=""),(w=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&Kn.test(w))&&(r="http://www.w3.org/1999/xhtml"),Ke(f,p,e,t,i,r,o,s,o?o[0]:t.__k&&W(t,0),a,u),o&&o.some(B)),a&&w!="textarea"||(d="value",w=="progress"&&g==null?n.removeAttribute(d):g==null||g===n[d]&&(w!="progress"||g)||re(n,d,g,h[d],r),d="checked",b!=null&&b!=n[d]&&re(n,d,b,h[d],r))}else h===x||a&&n.data==x||(n.data=x);return n}function Ce(n,e,t,i){try{typeof n=="function"?e?e.__x=n(e)||1:i&&(i=i.__c||i.__e)&&(e=i.__x)&&(i.__x=null,typeof e=="function"?e():n(null)):n.current=e}catch(r){y.__e(r,t)}}function Te(n,e,t){var i,r,o,s;if(y.unmount&&y.unmount(n),!(i=n.ref)||i.current&&i.current!=n.__e||Ce(i,null,e,n),i=n.__c){if(i.componentWillUnmount)try{i.componentWillUnmount()}catch(a){y.__e(a,e)}i.__P=i.__n=null}if(i=n.__k)for(s=0;s<i.length;s++)i[s]&&Te(i[s],e,typeof n.type!="function"||t&&!n.props.__P);t||((i=n.__c)&&(i=i.__z)&&(r=ae(i,o=[]))&&(i==n.__e&&o.some(B),B(r),B(i)),B(n.__e)),n.__e=n.__c=n.__=null}function et(n,e,t){return this.constructor(n,t)}function Ee(n,e){var t,i,r,o;y.__&&y.__(n,e),e.nodeType==9&&(e=e.documentElement),i=(t=n&&32&n.__u)?null:e.__k,e.__k=ie(k,{children:[n]}),r=[],o=[],Se(e,e.__k,i||pe,pe,e.namespaceURI,i?null:e.firstChild?Ve.call(e.childNodes):null,r,i?i.__e:e.firstChild,t,o),Xe(r,e.__k,o),e.__k.props.children=null}function Ye(n){function e(t){var i,r;return this.getChildContext||(i=new Set,(r={})[e.__c]=this,this.getChildContext=function(){return r},this.shouldComponentUpdate=function(o){this.props.value!=o.value&&i.forEach(function(s){s.__g|=4,we(s)})},this.sub=function(o){i.add(o);var s=o.componentWillUnmount;o.componentWillUnmount=function(){i.delete(o),s&&s.call(o)}}),t.children}return e.__c="__cC"+We++,e.__=n,e.Provider=(e.Consumer=function(t,i){return t.children(i)}).contextType=e,e}y={__e:function(n,e,t,i){for(var r,o,s;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((s=(o=r.constructor)&&o.getDerivedStateFromError)&&r.setState(o.getDerivedStateFromError(n)),r.componentDidCatch&&(r.componentDidCatch(n,i||{}),s=1),s&&8&r.__g)return void(r.__g|=2)}catch(a){n=a}}throw le=0,n}},He=0,Jn=function(n){return n!=null&&n.constructor===K},se.prototype.setState=function(n,e){var t=this.__s;t&&t!=this.state||(t=this.__s=G({},this.state)),typeof n=="function"&&(n=n(G({},t),this.props)),n&&(G(t,n),this.__v&&(e&&this.__k.push(e),we(this)))},se.prototype.forceUpdate=function(n){this.__v&&(this.__g|=4,n&&this.__h.push(n),we(this))},se.prototype.render=k,M=[],le=0,Be=function(n,e){return n.__v.__b-e.__v.__b},oe=Symbol(),Ge=/(PointerCapture)$|Capture$/i,ke=0,xe={},We=0;var rn=Vn(nn()),tt=["black","red","green","yellow","blue","magenta","cyan","white"];function ue(n){return rn.default.ansiToJson(n,{use_classes:!0,remove_empty:!0,hyperlinks:!0}).map(e=>{let[t,i]=[tn(e.fg,e.fg_truecolor),tn(e.bg,e.bg_truecolor)],r=s=>e.decorations.includes(s),o={...t&&{color:t},...i&&{background:`color-mix(in srgb, ${i} 35%, transparent)`},...r("bold")&&{fontWeight:"bold"},...r("dim")&&{opacity:"0.7"},...r("italic")&&{fontStyle:"italic"},...r("underline")&&{textDecoration:"underline"}};return{text:e.content,style:o}})}function tn(n,e){let t=n?.split("-").at(-1)??"";return tt.includes(t)?`var(--nbp-ansi-${t})`:t==="truecolor"?`rgb(${e})`:n?.startsWith("ansi-palette-")?rt(Number(t)):void 0}function rt(n){let e=[36,6,1].map(t=>Math.floor((n-16)/t)%6).map(t=>t&&55+40*t);return`rgb(${(n<232?e:Array(3).fill(8+10*(n-232))).join()})`}var on=2e3,ot=300,Q=class{lines=[];seen=0;keys=0;unfinished=new Map;add(e){for(let[t,i,r,o]of e.filter(([s])=>s>this.seen).reverse()){this.seen&&t>this.seen+1&&(this.unfinished.clear(),this.newLine(0,"note").pieces.push({text:"\u2026 some output is left out here",style:{}})),this.seen=t;for(let{text:s,style:a}of ue(o))s.split(/([\r\n])/).forEach(u=>u&&this.write(i,r,{text:u,style:a}))}if(this.lines.length>on){this.lines=this.lines.slice(-on);let t=this.lines[0].key;this.unfinished=new Map([...this.unfinished].filter(([,{line:i}])=>i.key>=t))}}write(e,t,i){let r=`${e} ${t}`,o=this.unfinished.get(r)??{line:this.newLine(e,t),returned:!1};if(this.unfinished.set(r,o),i.text===`
`)this.unfinished.delete(r);else if(i.text==="\r")o.returned=!0;else{let s={...i,text:i.text.replaceAll("\b","")};o.line.pieces=o.returned?[s]:[...o.line.pieces.slice(-ot),s],o.returned=!1}}newLine(e,t){let i={key:this.keys++,engine:e,stream:t,pieces:[]};return this.lines.push(i),i}};var it=1e3,st=15e3,de=class{constructor(e,t,i){this.transport=e;this.changed=i;this.observer=new IntersectionObserver(r=>{this.onScreen=r.at(-1).isIntersecting,this.wake()}),this.observer.observe(t),document.addEventListener("visibilitychange",this.wake),this.unsubscribe=e.subscribe?.(r=>this.take(r))}transport;changed;update;refusal="";tail=new Q;sections=[];onScreen=!1;asking=!1;failures=0;timer;observer;unsubscribe;dispose(){this.onScreen=!1,this.changed=()=>{},clearTimeout(this.timer),this.observer.disconnect(),document.removeEventListener("visibilitychange",this.wake),this.unsubscribe?.()}show(e){this.sections=e,this.wake()}async act(e){let t=await this.transport.ask({...e,runtime:this.update?.summary?.runtime??""}).catch(sn);this.refusal=t.error??"",this.wake()}get visible(){return this.onScreen&&!document.hidden}wake=()=>{this.changed(),this.poll()};async poll(){if(clearTimeout(this.timer),!this.visible||this.asking)return;this.asking=!0;let{sections:e,tail:t}=this,i=await this.transport.ask({ask:"update",sections:e,logs_after:t.seen}).catch(sn);this.asking=!1,this.failures=i.error?this.failures+1:0,this.take(i);let r=e===this.sections?Math.min(it*1.5**this.failures,st):0;this.timer=setTimeout(()=>{this.poll()},r)}take(e){if(e.error)this.update={...this.update,error:e.error};else{let t=e.summary?.runtime!==this.update?.summary?.runtime,i=t&&this.tail.seen>0;t&&(this.tail=new Q,this.refusal=""),this.tail.add(i?[]:e.logs??[]),this.update=e}this.visible&&this.changed()}};function sn(n){return{error:`No connection: ${n instanceof Error?n.message:String(n)}`}}function P(n){return n.toLocaleString("en-US")}function F(n,e){return`${P(n)} ${e}${n===1?"":"s"}`}function R(n,e){return n==null?"n/a":`${Math.round(n)}${e}`}function L(n){if(n==null)return"n/a";let e=n;for(let t of["B","kB","MB","GB"]){if(e<999.5)return`${fe(e)} ${t}`;e/=1e3}return`${fe(e)} TB`}function Z(n){if(n<1)return`${fe(n*1e3)} ms`;if(n<120)return`${fe(n)} s`;let e=Math.round(n/60);return e<60?`${e} min`:`${Math.floor(e/60)} h ${e%60} min`}function S(...n){return n.filter(Boolean).join(" \xB7 ")}function fe(n){return Number(n.toFixed(n<10?1:0))}var an=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M5.2 7.5 9 11.2l3.8-3.8H5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var ln=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M7.2 5.2 10.9 9l-3.8 3.8V5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var pn=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M5.2 10.5 9 6.8l3.8 3.8H5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var cn=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M12.1 10.9h-.7l-.2-.2c.8-.9 1.3-2.2 1.3-3.5 0-3-2.4-5.4-5.4-5.4S1.8 4.2 1.8 7.1s2.4 5.4 5.4 5.4c1.3 0 2.5-.5 3.5-1.3l.2.2v.7l4.1 4.1 1.2-1.2zm-5 0c-2.1 0-3.7-1.7-3.7-3.7s1.7-3.7 3.7-3.7 3.7 1.7 3.7 3.7-1.6 3.7-3.7 3.7" class="jp-icon3"/>
</svg>
`;var hn,T,un,Pe=Object.is,_e=0,vn=[],me=[],C=y,dn=C.__r,fn=C.diffed,_n=C.__c,mn=C.unmount;function be(n){var e=hn++;C.__h&&C.__h(T,e,_e||n),_e=0;var t=T.__H||(T.__H={__:[],__h:[]});return t.__[e]||(t.__[e]={})}function O(n){return _e=1,ut(Sn,n)}function ut(n,e,t){var i,r=be(2);return r.t=n,r.__c||(r.__=[t?t(e):Sn(void 0,e),function(o){var s=(r.__N||r.__)[0],a=r.t(s,o);Pe(s,a)||(r.__N=[a,r.__[1]],r.__c.setState({}))}],r.__c=T,T.__f||(T.__f=!0,T.shouldComponentUpdate=(i=T.shouldComponentUpdate,function(o,s,a){var u=this.__H;if(!u)return!0;var f=!1,d=this.props!=o;if(u.__.some(function(_){_.__N&&(f=!0,Pe(_.__[0],_.__N[0])||(d=!0))}),i){var c=i.call(this,o,s,a);return f?c||d:c}return!f||d}))),r.__}function yn(n,e){var t=be(4);!C.__s&&kn(t.__H,e)&&(t.__P=!1,t.__=n,t.u=e,T.__h.push(t))}function je(n){return _e=5,dt(function(){return{current:n}},[])}function dt(n,e){var t=be(7);return kn(t.__H,e)&&(t.__=n(),t.__H=e),t.__}function xn(n){var e=T.context[n.__c],t=be(9);return t.c=n,e?(t.__==null&&(t.__=!0,e.sub(T)),e.props.value):n.__}function wn(n){for(var e,t=[],i=function(){try{X(e)}catch(r){n?C.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},t.push(e))}};e=me.shift();)i();me=t}function ft(){var n;do for(wn(1);n=vn.shift();){var e=n.__H;if(n.__P&&e)try{e.__h.some(X),e.__h.some(Le),e.__h=[]}catch(t){e.__h=[],C.__e(t,n.__v)}}while(me.length)}C.__k=wn,C.__r=function(n){dn&&dn(n);var e=n.__c,t=e.__H;t&&(T==e?e.__h=[]:(t.__h.some(X),t.__h.some(Le)),t.__h=[],t.__.some(function(i){i.__N&&(i.__=i.__N),i.u=i.__N=void 0})),T=e,hn=0},C.diffed=function(n){fn&&fn(n);var e=n.__c;e&&e.__H&&(e.__H.__h.length&&gn(vn.push(e)),e.__H.__.some(function(t){t.u&&(t.__H=t.u)})),T=null},C.__c=function(n,e){e.some(function(t){try{t.__h.some(X),t.__h=t.__h.filter(function(i){return!i.__||Le(i)})}catch(i){t.__h=[function(){throw i}]}}),_n&&_n(n,e)},C.unmount=function(n){mn&&mn(n);var e,t,i=n.__c;i&&i.__H&&(i.__H.__.some(function(r){try{if(r.__P&&r.__c){if(t===void 0){for(t=n.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}r.__P=t,gn(me.push(r))}else X(r)}catch(o){e=o}}),i.__H=void 0,e&&C.__e(e,i.__v))};var bn=typeof requestAnimationFrame=="function";function _t(n){var e=function(){clearTimeout(t),bn&&cancelAnimationFrame(i),setTimeout(n)},t=setTimeout(e,35),i=bn&&requestAnimationFrame(e)}function gn(n){n!=1&&un==C.requestAnimationFrame||((un=C.requestAnimationFrame)||_t)(ft)}function X(n){var e=n.__c;typeof e=="function"&&(n.__c=void 0,e())}function Le(n){n.__c=n.__()}function kn(n,e){return!n||n.length!=e.length||e.some(function(t,i){return!Pe(t,n[i])})}function Sn(n,e){return typeof e=="function"?e(n):e}var mt=Symbol.for("pv"),bt=0;function l(n,e,t,i,r,o){e||(e={});var s,a,u=e;if("ref"in u&&typeof n!="function")for(a in u={},e)a=="ref"?s=e[a]:u[a]=e[a];var f={type:n,props:u,key:t,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:mt,__v:--bt,__i:-1,__u:0};return(r||o)&&(f.__source=r,f.__self=o),y.vnode&&y.vnode(f),f}var Ne=Ye(null);function V(){return xn(Ne)}function Y(n,e){return n.update?.cells?.find(t=>t.origin===e)}var gt={caretDown:an,caretRight:ln,caretUp:pn,search:cn};function U({name:n}){let e=`url("data:image/svg+xml,${encodeURIComponent(gt[n])}")`;return l("span",{class:"nbp-icon",style:{"--nbp-icon":e}})}function I({origin:n}){let e=V(),[t,i]=[Y(e,n),e.transport.reveal];return t?i?l("button",{class:"nbp-cell",title:t.title,"aria-label":`Go to cell ${t.count}`,onClick:()=>i(t),children:["[",t.count,"]"]}):l("span",{class:"nbp-cell",title:t.title,children:["[",t.count,"]"]}):null}function ee({action:n,subject:e}){let t=V(),[i,r]=O("ready"),o=n.ask==="kill"?"Kill":"Cancel",s=t.transport.queues,a={ready:o,confirm:"Confirm",sent:s?"Queued":o}[i],u=()=>{i==="ready"&&n.ask==="kill"?r("confirm"):i!=="sent"&&(r("sent"),t.act(n).then(()=>r("ready")))};return l("button",{class:`nbp-action nbp-mod-${i}`,"aria-label":a===o?`${o} ${e}`:`${a}: ${o.toLowerCase()} ${e}`,"aria-disabled":i==="sent",title:i==="sent"&&s?"The kernel gets this when the running cell ends.":`${o} ${e}`,onClick:u,onBlur:()=>i==="confirm"&&r("ready"),children:a})}function j({text:n}){return l("span",{class:"nbp-name",title:n,children:n})}function ge({pieces:n}){return l(k,{children:n.map(({text:e,style:t})=>l("span",{style:t,children:e}))})}function E({children:n}){return l("p",{class:"nbp-note",children:n})}function q({missing:n}){return n>0?l(E,{children:["and ",P(n)," more"]}):null}var ht=5;function Cn({engines:n,actors:e,total:t}){let i=new Map(n.map(a=>[a.actor,a])),r=e.filter(a=>a.state==="dead"),o=[...e.filter(a=>a.state!=="dead"),...r.slice(-ht)],s=n.filter(a=>!o.some(u=>u.id===a.actor));return l(k,{children:[t+o.length===0&&l(E,{children:"No engine is running."}),l("ul",{class:"nbp-list",children:[s.map(a=>l(vt,{engine:a},a.id)),o.map(a=>l(yt,{actor:a,engine:i.get(a.id)},`actor ${a.id}`))]}),l(q,{missing:t-n.length})]})}function Tn({cpu:n,memory:e,gpus:t,node:i}){return S(`CPU ${R(n,"%")}`,L(e),t.length&&`GPU ${t.join(", ")}`,i)}function vt({engine:n}){return l("li",{class:"nbp-row",children:[l("div",{class:"nbp-line",children:[l("span",{class:`nbp-dot nbp-mod-${n.state}`}),l("span",{class:"nbp-label",children:["Engine ",n.id]}),n.task_name&&l(j,{text:n.task_name}),l(I,{origin:n.origin})]}),l("div",{class:"nbp-detail nbp-indented",children:S(n.state,Tn(n))})]})}function yt({actor:n,engine:e}){let t=n.name??n.names[0],i=t?`${t} (${n.class})`:n.class,r=n.state==="alive"&&e?e.state:n.state,o=n.calls-(e?.task?1:0);return l("li",{class:"nbp-row",children:[l("div",{class:"nbp-line",children:[l("span",{class:`nbp-dot nbp-mod-${r}`}),l(j,{text:i}),l(I,{origin:n.origin}),n.state!=="dead"&&l(ee,{action:{ask:"kill",actor:n.id},subject:i})]}),l("div",{class:"nbp-detail nbp-indented",children:n.error??S(r,e&&Tn(e))}),e&&l("div",{class:"nbp-detail nbp-indented",children:[S(`actor on engine ${e.id}`,n.restarts&&F(n.restarts,"restart"),o>0&&F(o,"more call"),e.task_name)," ",l(I,{origin:e.origin})]})]})}function ne({label:n,figure:e,series:t,ages:i,kind:r}){let o=[[]];return t.forEach((s,a)=>{s===null?o.push([]):o.at(-1).push([120-(i[i.length-t.length+a]??0),100-s])}),l("figure",{class:`nbp-chart nbp-mod-${r}`,children:[l("figcaption",{class:"nbp-line",children:[l("span",{children:n}),l("span",{class:"nbp-figure",children:e})]}),l("svg",{viewBox:"0 -3 120 106",preserveAspectRatio:"none",role:"img",children:[l("title",{children:`${n} in the last two minutes`}),o.filter(s=>s.length).map(s=>l(k,{children:[l("polygon",{points:`${s[0][0]},103 ${s.join(" ")} ${s.at(-1)[0]},103`}),l("polyline",{points:s.join(" ")})]}))]})]})}function En({machine:n,gpus:e}){if(!n)return l(E,{children:"Measuring\u2026"});let{ages:t,cpu:i,memory:r}=n;return l(k,{children:[l("div",{class:"nbp-row nbp-charts",children:[l(ne,{label:"CPU",kind:"load",figure:R(i.at(-1),"%"),series:i,ages:t}),l(ne,{label:"RAM",kind:"memory",figure:$n(n),series:r,ages:t})]}),n.gpus===0&&l(E,{children:"This runtime has no GPUs."}),l("ul",{class:"nbp-list",children:e.map(o=>l(xt,{gpu:o,ages:t},`${o.node} ${o.id}`))}),l(q,{missing:n.gpus-e.length})]})}function $n({memory_used:n,memory_total:e}){return n==null||e==null?L(n):`${(n/1e9).toFixed(n<1e10?1:0)}/${(e/1e9).toFixed(e<1e10?1:0)} GB`}function xt({gpu:n,ages:e}){let t=n.holders.map(([r,o])=>o?`${o} on engine ${r}`:`engine ${r}`),i=(r,o,s)=>r===void 0?`${s} n/a`:R(r,o);return l("li",{class:"nbp-row",children:[l("div",{class:"nbp-line",children:[l("span",{class:"nbp-label",title:String(n.id),children:["GPU ",String(n.id).slice(0,12)]}),l(j,{text:S(n.name??"n/a",n.node)})]}),l("div",{class:"nbp-charts",children:[l(ne,{label:"Use",kind:"load",figure:R(n.utilization,"%"),series:n.utilizations,ages:e}),l(ne,{label:"Memory",kind:"memory",figure:$n(n),series:n.memories,ages:e})]}),l("div",{class:"nbp-detail",children:S(i(n.temperature," \xB0C","temperature"),i(n.power," W","power"),t.length?`held by ${t.join(", ")}`:"free")})]})}var wt=500;function Pn({lines:n}){let[e,t]=O(0),[i,r]=O(""),o=je(null),s=je(!0);yn(()=>{s.current&&o.current&&(o.current.scrollTop=o.current.scrollHeight)});let a=[...new Set([e,...n.map(c=>c.engine)])].filter(Boolean).sort((c,_)=>c-_),u=i.toLowerCase(),f=c=>c.pieces.map(_=>_.text).join(""),d=n.filter(c=>(!e||c.engine===e)&&(!u||f(c).toLowerCase().includes(u)));return l(k,{children:[l("div",{class:"nbp-filters","data-lm-suppress-shortcuts":!0,children:[l("label",{children:[l("input",{type:"text",placeholder:"Filter","aria-label":"Filter logs by text",value:i,onInput:c=>r(c.currentTarget.value)}),l(U,{name:"search"})]}),l("select",{"aria-label":"Filter logs by engine",value:e,onChange:c=>t(Number(c.currentTarget.value)),children:[l("option",{value:0,children:"All engines"}),a.map(c=>l("option",{value:c,children:["Engine ",c]},c))]})]}),l("div",{class:"nbp-log",role:"log","aria-label":"Engine logs","aria-live":"off",tabIndex:0,ref:o,onScroll:({currentTarget:c})=>{s.current=c.scrollHeight-c.scrollTop-c.clientHeight<20},children:[d.length===0&&l(E,{children:n.length?"No line matches.":"What tasks print appears here."}),d.slice(-wt).map(c=>l("div",{class:`nbp-logLine nbp-mod-${c.stream}`,children:[l("span",{class:"nbp-engine",children:c.engine||""}),l("span",{children:l(ge,{pieces:c.pieces})})]},c.key))]})]})}var he=new Intl.Collator("en",{numeric:!0}).compare,Ln={Variable:(n,e)=>+!n.names.length-+!e.names.length||he(Oe(n),Oe(e)),Type:(n,e)=>he(n.type??"",e.type??""),Holders:(n,e)=>he(n.holders.join(),e.holders.join()),Size:(n,e)=>n.size-e.size};function Oe(n){return n.names.join(", ")||`from ${n.made_by}`}function jn({use:n,objects:e}){let[[t,i],r]=O(["Size",-1]),o=[...e].sort((s,a)=>i*Ln[t](s,a)||he(s.id,a.id));return l(k,{children:[l("div",{class:"nbp-row",children:[l("div",{class:"nbp-line",children:[l("span",{children:[L(n.used)," of ",L(n.capacity)]}),n.spilled>0&&l("span",{class:"nbp-figure nbp-warning",children:[L(n.spilled)," spilled"]})]}),l("div",{class:"nbp-meter",role:"meter","aria-label":"Store use","aria-valuemax":n.capacity,"aria-valuenow":n.used,children:n.used>0&&l("span",{class:"nbp-mod-running",style:{width:`${100*n.used/n.capacity}%`}})})]}),e.length===0?l(E,{children:"The store is empty."}):l("div",{class:"nbp-sorting",children:Object.keys(Ln).map(s=>l("button",{"aria-label":`Sort by ${s.toLowerCase()}`,"aria-pressed":s===t,onClick:()=>r([s,s===t?-i:s==="Size"?-1:1]),children:[s,s===t&&l(U,{name:i<0?"caretDown":"caretUp"})]},s))}),l("ul",{class:"nbp-list",children:o.map(s=>l("li",{class:"nbp-row",children:[l("div",{class:`nbp-line ${s.names.length?"nbp-code":"nbp-nameless"}`,children:[l(j,{text:Oe(s)}),l(I,{origin:s.origin}),l("span",{class:"nbp-figure",children:L(s.size)})]}),l("div",{class:"nbp-detail",children:S(s.type,s.where==="disk"&&"on disk",s.holders.length&&`held by ${s.holders.join(", ")}`)})]},s.id))}),n.objects>e.length&&l(E,{children:[P(e.length)," of ",P(n.objects),": the largest, and those with a variable of their own."]})]})}function Nn({bars:n}){let e=V(),t=Math.min(...n.map(u=>u[4])),i=Math.max(...n.map(u=>u[5]-t),1e-4),r=[...new Set(n.map(([u])=>u))].sort((u,f)=>u-f),o=[...new Set(n.filter(u=>u[1]==="span").map(u=>u[2]))].sort(),s=u=>`var(--nbp-span-${o.indexOf(u)%4})`,a=([,u,f,d,c,_,p])=>{let m=Y(e,d),g={left:`${100*(c-t)/i}%`,width:`${100*(_-c)/i}%`};return l("span",{class:`nbp-bar nbp-mod-${u}`,style:u==="span"?{...g,background:s(f)}:g,title:S(p>1?`${p}\xD7 ${f}`:f,u,Z(_-c),m&&`[${m.count}]`),onClick:()=>m&&e.transport.reveal?.(m)})};return l("figure",{class:"nbp-timeline",children:[l("figcaption",{class:"nbp-line",children:[l("span",{children:"Timeline by engine"}),l("span",{class:"nbp-figure",children:Z(i)})]}),l("div",{class:"nbp-lanes",children:r.map(u=>l("div",{class:"nbp-lane",children:[l("span",{class:"nbp-engine",children:u||"K"}),l("div",{title:u?void 0:"The kernel",children:n.filter(f=>f[0]===u).sort((f,d)=>d[5]-d[4]-(f[5]-f[4])).map(a)})]},u))}),l("div",{class:"nbp-legend",children:o.slice(0,8).map(u=>l("span",{children:[l("i",{style:{background:s(u)}}),u]},u))})]})}var kt=20;function On({update:n,groupCount:e}){let{groups:t=[],tasks:i=[],failures:r=[],bars:o=[]}=n,s=a=>u=>u.name===a.name&&u.origin===a.origin;return l(k,{children:[t.length===0&&l(E,{children:"No tasks yet."}),l("ul",{class:"nbp-list",children:t.map(a=>l(St,{group:a,tasks:i.filter(s(a)),failures:r.filter(s(a))},`${a.origin} ${a.name}`))}),l(q,{missing:e-t.length}),o.length>0&&l(Nn,{bars:o})]})}function St({group:n,tasks:e,failures:t}){let[i,r]=O(!1),{name:o,origin:s,running:a=0,waiting:u=0,finished:f=0}=n,d=te.reduce((g,b)=>g+(n[b]??0),0),c=a+u,_=Y(V(),s),p=te.slice(1).map(g=>n[g]&&`${P(n[g])} ${g}`),m=e.slice(0,kt);return l("li",{class:"nbp-row",children:[l("div",{class:"nbp-line",children:[c>0?l("button",{class:"nbp-disclose","aria-expanded":i,onClick:()=>r(!i),children:[l(U,{name:i?"caretDown":"caretRight"}),l(j,{text:o})]}):l(j,{text:o}),l(I,{origin:s}),l("span",{class:"nbp-figure",children:[P(f),"/",P(d)]}),c>0&&l(ee,{action:{ask:"cancelgroup",name:o,origin:s},subject:o})]}),o==="%%remote"&&_&&l("div",{class:"nbp-detail nbp-code",children:_.title}),l("div",{class:"nbp-meter",role:"progressbar","aria-label":o,"aria-valuemax":d,"aria-valuenow":d-c,children:te.map(g=>n[g]&&l("span",{class:`nbp-mod-${g}`,style:{flexGrow:n[g]}}))}),l("div",{class:"nbp-detail",children:S(...p)}),n.reason&&l("div",{class:`nbp-detail ${n.stalled?"nbp-warning":""}`,children:["Waits for ",n.reason]}),i&&c>0&&l("div",{class:"nbp-nested",children:[l("ul",{children:m.map(g=>l(Ct,{task:g},g.id))}),l(q,{missing:c-m.length})]}),t.map(g=>l(Tt,{failure:g},g.id))]})}function Ct({task:n}){let e=S(`engine ${n.engine}`,Z(n.seconds??0));return l("li",{class:"nbp-line",children:[l("span",{class:`nbp-dot nbp-mod-${n.state}`}),l(j,{text:S(`#${n.id}`,n.state==="running"?e:`waits for ${n.waiting_for}`)}),l(ee,{action:{ask:"cancel",task:n.id},subject:`task ${n.id}`})]})}function Tt({failure:n}){let e=ue(n.error.trimEnd()),t=e.map(o=>o.text).join("").split(`
`),i=t.map(o=>o.startsWith("  ")).lastIndexOf(!0),r=n.error.includes("Traceback")&&t[i+1]||t[0];return l("details",{class:"nbp-failure",children:[l("summary",{title:r,children:[n.count>1&&`${n.count}\xD7 `,r]}),l("pre",{tabIndex:0,children:l(ge,{pieces:e})})]})}var An={tasks:"Tasks",engines:"Engines",hardware:"Hardware",store:"Object store",logs:"Logs"};function Mn({feed:n,toggle:e,inScript:t}){let{update:i}=n,r=i?.summary,o=i?.error||n.refusal;return l(Ne.Provider,{value:n,children:[o&&l("p",{class:"nbp-problem",role:"alert",children:o}),i&&!r&&!o&&l($t,{inScript:t}),r&&l("div",{class:`nbp-sections ${i.error?"nbp-mod-stale":""}`,children:J.map(s=>{let a=n.sections.includes(s),[u,f]=Et(s,i,r,n);return l("section",{class:`nbp-section nbp-mod-${s}`,"aria-label":An[s],children:[l("h3",{children:l("button",{"aria-expanded":a,onClick:()=>e(s),children:[l(U,{name:a?"caretDown":"caretRight"}),l("span",{class:"nbp-title",children:An[s]}),l("span",{class:"nbp-digest",children:a&&u})]})}),a&&l("div",{class:"nbp-body",children:f})]},s)})},r.runtime)]})}function Et(n,e,t,i){let{tasks:r,store:o,machine:s}=t;switch(n){case"tasks":return[r&&S(...["running","waiting"].map(a=>r[a]&&`${P(r[a])} ${a}`)),r&&l(On,{update:e,groupCount:r.groups})];case"engines":{let a=e.actors?.filter(u=>u.state!=="dead").length;return[S(F(t.engines,"engine"),a&&F(a,"actor")),e.engines&&l(Cn,{engines:e.engines,actors:e.actors??[],total:t.engines})]}case"hardware":return[s&&(s.gpus?F(s.gpus,"GPU"):`CPU ${R(s.cpu.at(-1),"%")}`),l(En,{machine:s,gpus:e.gpus??[]})];case"store":return[o&&S(F(o.objects,"object"),L(o.used+o.spilled)),o&&l(jn,{use:o,objects:e.objects??[]})];case"logs":return[null,l(Pn,{lines:i.tail.lines})]}}function $t({inScript:n}){return l("div",{class:"nbp-placeholder",children:[l("h3",{children:"No runtime is running"}),l("p",{children:["It starts with the first task. To start it now, run this in ",n?"your script":"a cell",":"]}),l("pre",{children:`import nbparallel as nbp
nbp.init()`})]})}var Dn=`/* JupyterLab's theme where there is one; else VS Code's, Colab's or the browser's. */
.nbp-Panel {
  --nbp-text: var(--jp-ui-font-color1, var(--vscode-foreground, var(--colab-primary-text-color, CanvasText)));
  --nbp-ground: var(--jp-layout-color1, var(--vscode-editor-background, var(--colab-primary-surface-color, Canvas)));
  --nbp-muted: color-mix(in srgb, var(--nbp-text) 72%, var(--nbp-ground));
  --nbp-tint: color-mix(in srgb, var(--nbp-text) 5%, var(--nbp-ground));
  --nbp-track: color-mix(in srgb, var(--nbp-text) 13%, var(--nbp-ground));
  --nbp-border: var(--jp-border-color2, var(--nbp-track));
  --nbp-brand: var(--jp-brand-color1, #2b86e0);
  --nbp-good: var(--jp-success-color1, #43a047);
  --nbp-bad: var(--jp-error-color1, #e53935);
  --nbp-warn: var(--jp-warn-color1, #f57c00);
  --nbp-code: var(--jp-code-font-family, ui-monospace, Menlo, Consolas, monospace);
  --nbp-small: max(11px, 0.88em);
  --nbp-span-0: #ab47bc;
  --nbp-span-1: #ffa726;
  --nbp-span-2: #26c6da;
  --nbp-span-3: #ec407a;
  /* Each leans towards the text's colour, so it is legible on light and on dark. */
  --nbp-ansi-black: var(--nbp-muted);
  --nbp-ansi-red: color-mix(in srgb, #f03e3e 80%, var(--nbp-text));
  --nbp-ansi-green: color-mix(in srgb, #12a150 80%, var(--nbp-text));
  --nbp-ansi-yellow: color-mix(in srgb, #c99700 80%, var(--nbp-text));
  --nbp-ansi-blue: color-mix(in srgb, #2388f5 80%, var(--nbp-text));
  --nbp-ansi-magenta: color-mix(in srgb, #cf4cc0 80%, var(--nbp-text));
  --nbp-ansi-cyan: color-mix(in srgb, #14a8b0 80%, var(--nbp-text));
  --nbp-ansi-white: var(--nbp-text);

  container-type: inline-size;
  width: 100%;
  min-height: 24px;
  color: var(--nbp-text);
  background: var(--nbp-ground);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;

  &,
  & * {
    box-sizing: border-box;
    scrollbar-width: thin;
  }

  & :where(h3, p, ul, figure, pre) {
    margin: 0;
    padding: 0;
    list-style: none;
  }

  & :where(button) {
    padding: 0;
    border: 0;
    background: none;
    color: inherit;
    font: inherit;
    text-align: left;
    cursor: pointer;
  }

  & :focus-visible {
    outline: 2px solid var(--nbp-brand);
    outline-offset: -1px;
  }

  /* Sections */

  & .nbp-section {
    display: flex;
    flex-direction: column;
    min-width: 0;
    border-bottom: 1px solid var(--nbp-border);
  }

  & .nbp-section > h3 > button {
    display: flex;
    align-items: center;
    gap: 4px;
    width: 100%;
    height: 26px;
    padding: 0 8px 0 4px;
    background: var(--nbp-tint);
    font-size: var(--jp-ui-font-size0, 11px);
    white-space: nowrap;

    &:hover {
      background: var(--nbp-track);
    }
  }

  & .nbp-title {
    font-weight: 600;
    letter-spacing: 0.04em;
    text-transform: uppercase;
  }

  & .nbp-digest {
    overflow: hidden;
    margin-left: auto;
    color: var(--nbp-muted);
    font-weight: normal;
    text-overflow: ellipsis;
  }

  & .nbp-body {
    display: flex;
    flex: 1;
    flex-direction: column;
    padding: 4px 0;
  }

  & .nbp-list {
    max-height: var(--nbp-list-height, 300px);
    overflow-y: auto;
  }

  & .nbp-mod-stale {
    opacity: 0.55;
  }

  &.nbp-mod-widget {
    --nbp-list-height: 230px;

    border: 1px solid var(--nbp-border);
    border-bottom: 0;
  }

  &.nbp-mod-page {
    --nbp-list-height: 40vh;
  }

  /* Rows */

  & .nbp-row {
    padding: 3px 8px;
  }

  & .nbp-line {
    display: flex;
    align-items: center;
    gap: 5px;
    min-height: 20px;
    white-space: nowrap;
  }

  & .nbp-name {
    overflow: hidden;
    text-overflow: ellipsis;
  }

  & .nbp-label {
    font-weight: 600;
  }

  & .nbp-figure {
    margin-left: auto;
    font-family: var(--jp-ui-font-family, system-ui, sans-serif);
    font-size: var(--nbp-small);
  }

  & .nbp-detail,
  & .nbp-note {
    color: var(--nbp-muted);
    font-size: var(--nbp-small);
    overflow-wrap: anywhere;
  }

  & .nbp-note {
    padding: 4px 8px;
  }

  & .nbp-indented {
    padding-left: 13px;
  }

  & .nbp-nested {
    margin: 2px 0;
    font-size: var(--nbp-small);
  }

  & .nbp-code .nbp-name,
  & .nbp-detail.nbp-code {
    font-family: var(--nbp-code);
    font-size: 12px;
  }

  & .nbp-nameless .nbp-name {
    color: var(--nbp-muted);
    font-style: italic;
  }

  & .nbp-warning {
    color: color-mix(in srgb, var(--nbp-warn) 75%, var(--nbp-text));
  }

  & .nbp-icon {
    flex: none;
    width: 16px;
    height: 16px;
    background: var(--nbp-muted);
    mask: var(--nbp-icon) center / contain no-repeat;
  }

  & .nbp-cell {
    color: var(--nbp-muted);
    font: 11px var(--nbp-code);
  }

  & button.nbp-cell {
    color: var(--jp-content-link-color, var(--nbp-brand));

    &:hover {
      text-decoration: underline;
    }
  }

  & .nbp-disclose {
    display: flex;
    align-items: center;
    min-width: 0;
    margin-left: -5px;
  }

  & .nbp-action {
    flex: none;
    margin-left: auto;
    padding: 0 5px;
    border: 1px solid var(--jp-border-color1, var(--nbp-track));
    border-radius: var(--jp-border-radius, 2px);
    font-size: 11px;
    line-height: 16px;

    &:hover {
      background: var(--nbp-track);
    }

    &.nbp-mod-confirm {
      border-color: var(--nbp-bad);
      background: var(--nbp-bad);
      color: white;
    }

    &.nbp-mod-sent {
      border-style: dashed;
      color: var(--nbp-muted);
      cursor: default;
    }
  }

  & .nbp-figure + .nbp-action {
    margin-left: 0;
  }

  /* States */

  & :is(.nbp-dot, .nbp-bar, .nbp-meter > span) {
    background: color-mix(in srgb, var(--nbp-text) 35%, var(--nbp-ground));

    &:is(.nbp-mod-running, .nbp-mod-busy) {
      background: var(--nbp-brand);
    }

    &.nbp-mod-finished {
      background: var(--nbp-good);
    }

    &:is(.nbp-mod-failed, .nbp-mod-dead) {
      z-index: 1;
      background: var(--nbp-bad);
    }

    &:is(.nbp-mod-blocked, .nbp-mod-restarting) {
      background: var(--nbp-warn);
    }
  }

  & .nbp-dot {
    flex: none;
    width: 8px;
    height: 8px;
    border-radius: 50%;
  }

  & .nbp-meter {
    display: flex;
    overflow: hidden;
    height: 4px;
    margin: 2px 0;
    border-radius: 2px;
    background: var(--nbp-track);

    & > span {
      min-width: 2px;
    }

    & > span.nbp-mod-waiting {
      background: none;
    }
  }

  & .nbp-failure {
    font-size: var(--nbp-small);

    & summary {
      overflow: hidden;
      color: var(--nbp-ansi-red);
      text-overflow: ellipsis;
      white-space: nowrap;
      cursor: pointer;
    }

    & pre {
      overflow: auto;
      max-height: 200px;
      margin: 2px 0;
      padding: 4px 6px;
      background: color-mix(in srgb, var(--nbp-bad) 12%, var(--nbp-ground));
      font: 11px / 1.4 var(--nbp-code);
      overflow-wrap: anywhere;
      white-space: pre-wrap;
    }
  }

  /* Timeline and charts */

  & figcaption {
    color: var(--nbp-muted);
    font-size: 11px;

    & .nbp-figure {
      color: var(--nbp-text);
    }
  }

  & .nbp-timeline {
    margin-top: auto;
    padding: 3px 8px;
  }

  & .nbp-lanes {
    max-height: 128px;
    overflow-y: auto;
  }

  & .nbp-lane {
    display: flex;
    gap: 5px;
    height: 16px;

    & > div {
      position: relative;
      flex: 1;
      overflow: hidden;
      height: 14px;
      background: var(--nbp-tint);
    }
  }

  & .nbp-engine {
    flex: none;
    min-width: 2ch;
    color: var(--nbp-muted);
    font: 11px / 15px var(--nbp-code);
    text-align: right;
    user-select: none;
  }

  & .nbp-bar {
    position: absolute;
    top: 0;
    min-width: 2px;
    height: 100%;
    box-shadow: -1px 0 var(--nbp-ground);

    &.nbp-mod-span {
      top: 9px;
      z-index: 2;
      box-shadow: 0 -1px var(--nbp-ground);
    }
  }

  & .nbp-legend {
    display: flex;
    flex-wrap: wrap;
    gap: 0 10px;
    color: var(--nbp-muted);
    font-size: 11px;
    overflow-wrap: anywhere;

    & i {
      display: inline-block;
      width: 10px;
      height: 5px;
      margin: 0 4px 1px 0;
    }
  }

  & .nbp-charts {
    display: grid;
    grid-template-columns: minmax(0, 1fr) minmax(0, 1fr);
    gap: 8px;
  }

  & .nbp-chart {
    color: var(--nbp-brand);

    &.nbp-mod-memory {
      color: var(--nbp-span-0);
    }

    & svg {
      display: block;
      width: 100%;
      height: 34px;
      margin-bottom: 2px;
      background: var(--nbp-tint);
    }

    & polygon {
      fill: currentColor;
      opacity: 0.2;
    }

    & polyline {
      fill: none;
      stroke: currentColor;
      stroke-linejoin: round;
      stroke-width: 1.5px;
      vector-effect: non-scaling-stroke;
    }
  }

  /* Store and logs */

  & .nbp-sorting {
    display: flex;
    gap: 10px;
    margin: 2px 8px;
    border-bottom: 1px solid var(--nbp-border);
    color: var(--nbp-muted);
    font-size: 11px;

    & button {
      display: flex;
      align-items: center;
      height: 20px;
    }

    & button:last-child {
      margin-left: auto;
    }

    & [aria-pressed='true'] {
      color: var(--nbp-text);
      font-weight: 600;
    }
  }

  & .nbp-filters {
    display: flex;
    gap: 6px;
    padding: 2px 8px 6px;

    & label {
      position: relative;
      flex: 1;
    }

    & :is(input, select) {
      height: 24px;
      padding: 0 4px;
      border: 1px solid var(--jp-border-color1, var(--nbp-track));
      border-radius: var(--jp-border-radius, 2px);
      background: var(--nbp-ground);
      color: inherit;
      font: inherit;
      font-size: 12px;
    }

    & input {
      width: 100%;
      padding: 0 24px 0 6px;
    }

    & .nbp-icon {
      position: absolute;
      top: 4px;
      right: 5px;
    }
  }

  & .nbp-log {
    max-height: var(--nbp-list-height, 300px);
    overflow-y: auto;
  }

  & .nbp-logLine {
    display: flex;
    gap: 6px;
    padding: 0 8px 0 4px;
    border-left: 2px solid transparent;
    font: 11px / 15px var(--nbp-code);
    overflow-wrap: anywhere;
    white-space: pre-wrap;

    &.nbp-mod-stderr {
      border-left-color: var(--nbp-bad);
    }

    &.nbp-mod-note {
      color: var(--nbp-muted);
      font-style: italic;
    }
  }

  /* Messages */

  & .nbp-problem {
    padding: 6px 8px;
    border-left: 3px solid var(--nbp-warn);
    background: color-mix(in srgb, var(--nbp-warn) 14%, var(--nbp-ground));
    overflow-wrap: anywhere;
  }

  & .nbp-placeholder {
    display: grid;
    gap: 8px;
    padding: 16px 12px;
    border-bottom: 1px solid var(--nbp-border);

    & h3 {
      font-size: 1.1em;
      font-weight: 600;
    }

    & p {
      color: var(--nbp-muted);
    }

    & pre {
      padding: 6px 8px;
      background: var(--nbp-tint);
      font: 12px / 1.5 var(--nbp-code);
      white-space: pre-wrap;
    }
  }
}

@container (min-width: 560px) {
  .nbp-Panel .nbp-sections {
    display: grid;
    grid-template-columns: repeat(6, minmax(0, 1fr));
  }

  .nbp-Panel .nbp-section {
    grid-column: span 3;
    box-shadow: -1px 0 var(--nbp-border);
    margin-left: 1px;
  }

  .nbp-Panel .nbp-section.nbp-mod-logs {
    grid-column: span 6;
  }
}

@container (min-width: 800px) {
  .nbp-Panel .nbp-section {
    grid-column: span 2;
  }

  .nbp-Panel .nbp-section.nbp-mod-logs {
    grid-column: span 4;
  }
}
`;var Fn="nbparallel:open-sections";function Un(n,e,t){let i=n.appendChild(document.createElement("div"));i.className=`nbp-Panel nbp-mod-${t}`;let r=t!=="widget",o=f=>{let d=J.filter(c=>a.sections.includes(c)!==(c===f));r&&Rn(c=>c.setItem(Fn,d.join())),a.show(d)},s=()=>Ee(l(k,{children:[l("style",{children:Dn}),l(Mn,{feed:a,toggle:o,inScript:t==="page"})]}),i),a=new de(e,i,s),u=r?Rn(f=>f.getItem(Fn)):null;return a.show(J.filter(f=>u?.includes(f)??!0)),()=>{a.dispose(),Ee(null,i),i.remove()}}function Rn(n){try{return n(localStorage)}catch{return null}}var Ae=["summary","error","cells","groups","tasks","failures","bars","engines","actors","objects","logs","gpus"];function Lt({model:n,el:e}){let t=Math.random().toString(36).slice(2),i=new Map,r=0,o=()=>Object.fromEntries(Ae.map(d=>[d,n.get(d)??void 0])),s=d=>{d.view===t&&(i.get(d.number)?.(d.answer),i.delete(d.number))},a={queues:!0,async ask(d){let c=++r,_=await new Promise(p=>{i.set(c,p),n.send({view:t,number:c,request:d})});return d.ask==="update"?o():_},subscribe(d){let c=!1,_=()=>{c||(c=!0,queueMicrotask(()=>{c=!1,d(o())}))};return Ae.forEach(p=>n.on(`change:${p}`,_)),_(),()=>Ae.forEach(p=>n.off(`change:${p}`,_))}};"nbparallel"in document.body.dataset&&(a.reveal=d=>e.dispatchEvent(new CustomEvent(Ie,{bubbles:!0,detail:d})));let u=d=>{try{n.send({view:t,...d})}catch{}};n.on("msg:custom",s),u({});let f=Un(e,a,"widget");return()=>{f(),n.off("msg:custom",s),u({closed:!0})}}var ro={render:Lt};export{ro as default};
